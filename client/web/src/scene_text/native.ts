// The text that stands for a scene in C. common/assets/native_scene.c writes its first line.

export const standsForCode = (text: string) => text.startsWith("# A scene in C,");
