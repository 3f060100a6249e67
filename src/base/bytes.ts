const UNITS = ["KB", "MB", "GB", "TB"];

/** Such as "4.2 MB". */
export function formatBytes(bytes: number): string {
  const power = Math.min(Math.floor(Math.log10(bytes) / 3), UNITS.length);
  return power < 1 ? `${bytes} bytes` : `${(bytes / 1000 ** power).toFixed(1)} ${UNITS[power - 1]}`;
}

export async function readStart(path: string, bytes: number): Promise<Uint8Array> {
  const buffer = new Uint8Array(bytes);
  using file = await Deno.open(path);
  return buffer.subarray(0, await file.read(buffer) ?? 0);
}
