// The C engine as a WebAssembly module, and the bytes that pass to and from it: see
// client/wasm/module.h.

interface Exports {
  memory: WebAssembly.Memory;
  _initialize(): void;
  open_module(): number;
  last_error(): number;
  error_line(): number;
  reserve_input(size: number): number;
  output_size(): number;
}

/** WASI's EBADF. The C library brings its standard error along, which the engine never uses. */
const noFile = () => 8;

/** In a worker, from the module that is served beside its script. */
export async function instantiate(): Promise<WebAssembly.Instance> {
  const imports = {
    wasi_snapshot_preview1: { fd_write: noFile, fd_seek: noFile, fd_close: noFile },
  };
  return (await WebAssembly.instantiateStreaming(fetch("engine.wasm"), imports)).instance;
}

export class EngineModule<More> {
  readonly id: string;
  protected readonly exports: Exports & More;

  constructor(instance: WebAssembly.Instance) {
    this.exports = instance.exports as unknown as Exports & More;
    this.exports._initialize();
    this.id = this.text(this.exports.open_module());
  }

  protected get lastError(): string {
    return this.text(this.exports.last_error());
  }

  /** To fill, for the next call that takes bytes. */
  protected input(size: number): Uint8Array {
    return this.bytes(this.exports.reserve_input(size), size);
  }

  /** What a `write_` export gave. It lasts until the next call. */
  protected output(address: number): Uint8Array {
    return this.bytes(address, this.exports.output_size());
  }

  protected pointer(address: number): number {
    if (!address) throw new Error("the engine is out of memory");
    return address;
  }

  private bytes(address: number, size: number): Uint8Array {
    return new Uint8Array(this.exports.memory.buffer, this.pointer(address), size);
  }

  private text(address: number): string {
    const rest = new Uint8Array(this.exports.memory.buffer, address);
    return new TextDecoder().decode(rest.subarray(0, rest.indexOf(0)));
  }
}
