import "reflect-metadata";
import { NestFactory } from "@nestjs/core";
import type { NestExpressApplication } from "@nestjs/platform-express";
import { AppModule } from "./app.module.ts";

const app = await NestFactory.create<NestExpressApplication>(AppModule, { logger: false, abortOnError: false });
// As in the express5 app, so that the difference between the two is Nest alone.
app.disable("etag").disable("x-powered-by");
await app.listen(Number(process.env.PORT), "127.0.0.1");
