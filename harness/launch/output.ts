import { closeSync, fstatSync, ftruncateSync, openSync, readSync, unlinkSync } from "node:fs";
import { stripVTControlCharacters } from "node:util";
import { scratchPath } from "../platform/children.ts";

const KEPT_BYTES = 64 * 1024;
const TRIM_AT_BYTES = 4 * 1024 * 1024;

/**
 * A server's output. It goes to a nameless file, not a pipe, so that a server which logs every request never waits
 * for the harness or wakes it. Only the start and the end are kept.
 */
export class Output {
  readonly fd: number;
  private head = "";
  private tail = "";
  private trimmedBytes = 0;

  constructor() {
    const path = scratchPath("output");
    this.fd = openSync(path, "a+");
    unlinkSync(path);
  }

  private read(from: number, length: number): string {
    const buffer = Buffer.alloc(length);
    return buffer.toString("utf8", 0, readSync(this.fd, buffer, 0, length, from));
  }

  /** Whole lines only, where there are any: a cut could leave half of a secret, which would not be recognised. */
  private ends(size: number): string {
    if (size <= 2 * KEPT_BYTES) return this.read(0, size);
    return `${this.read(0, KEPT_BYTES).replace(/[^\n]{0,4096}$/, "")}\n${this.read(size - KEPT_BYTES, KEPT_BYTES).replace(/^[^\n]{0,4096}/, "")}`;
  }

  /** Keeps the file small, and returns how much has been written in all. */
  trim(): number {
    const { size } = fstatSync(this.fd);
    if (size < TRIM_AT_BYTES) return this.trimmedBytes + size;
    this.tail = this.ends(size);
    this.head ||= this.tail;
    ftruncateSync(this.fd);
    this.trimmedBytes += size;
    return this.trimmedBytes;
  }

  text(): string {
    return stripVTControlCharacters(this.head + this.tail + this.ends(fstatSync(this.fd).size));
  }

  close(): void {
    closeSync(this.fd);
  }
}
