import { afterAll } from "bun:test";
import { removeFolders } from "./support.ts";

afterAll(removeFolders, 60_000);
