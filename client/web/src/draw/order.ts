// Puts a 3D frame's particles in order from far to near, where the order shows.

import type { Camera } from "./camera";
import { type Particles } from "./model";

const BUCKETS = 4096;

type Column = Float32Array | Uint32Array | Uint8Array;

/** Added light looks the same in any order. */
export function orderMatters(particles: Particles, camera: Camera): boolean {
  if (!camera.solid) return false;
  if (particles.blend) return particles.blend.subarray(0, particles.count).includes(0);
  return camera.stage.look.materials.some((material) => material.finish !== "spark");
}

/** A counting sort, which is linear and keeps particles at the same depth oldest first. */
export class DepthSorter {
  private depths = new Float32Array(0);
  private order = new Uint32Array(0);
  private readonly starts = new Uint32Array(BUCKETS + 1);
  private spares = new Map<string, Column>();

  /** The result's columns last until the next call. */
  sort(particles: Particles, camera: Camera): Particles {
    const { count } = particles;
    if (count > this.order.length) {
      this.depths = new Float32Array(count * 2);
      this.order = new Uint32Array(count * 2);
      this.spares.clear();
    }
    this.rank(particles, camera);
    const gather = <T extends Column>(name: string, from: T) => this.gather(name, from, count);
    const { position, velocity, color, size, blend, material, essential } = particles;
    return {
      count,
      position: position.map((column, axis) => gather(`position${axis}`, column)),
      velocity: velocity.map((column, axis) => gather(`velocity${axis}`, column)),
      color: gather("color", color),
      size: size && gather("size", size),
      blend: blend && gather("blend", blend),
      material: material && gather("material", material),
      essential: essential && gather("essential", essential),
    };
  }

  private rank({ count, position: [x, y, z] }: Particles, camera: Camera): void {
    const { depths, order, starts } = this;
    const [fx, fy, fz] = camera.forward;
    const { width, height, depth } = camera.stage;
    // Strays beyond twice the scene share the end buckets, so they cannot coarsen the rest.
    const reach = Math.hypot(width, height, depth);
    const farthest = (fx * width + fy * height + fz * depth) / 2 + reach;
    const scale = BUCKETS / (2 * reach);
    starts.fill(0);
    for (let i = 0; i < count; i++) {
      const bucket = (farthest - (x[i] * fx + y[i] * fy + (z ? z[i] * fz : 0))) * scale;
      depths[i] = bucket > 0 ? Math.min(bucket, BUCKETS - 1) : 0;
      starts[(depths[i] | 0) + 1]++;
    }
    for (let bucket = 1; bucket <= BUCKETS; bucket++) starts[bucket] += starts[bucket - 1];
    for (let i = 0; i < count; i++) order[starts[depths[i] | 0]++] = i;
  }

  private gather<T extends Column>(name: string, from: T, count: number): T {
    const { order } = this;
    const make = from.constructor as new (length: number) => T;
    const into = (this.spares.get(name) as T | undefined) ?? new make(order.length);
    this.spares.set(name, into);
    for (let i = 0; i < count; i++) into[i] = from[order[i]];
    return into;
  }
}
