import { Body, Controller, Get, HttpCode, Module, Param, Post, Query } from "@nestjs/common";

@Controller()
class AppController {
  @Get("json")
  json(): { message: string } {
    return { message: "Hello, World!" };
  }

  @Get("users/:id")
  user(@Param("id") id: string, @Query("fields") fields?: string): { id: string; fields: string | null } {
    return { id, fields: fields ?? null };
  }

  @Post("echo")
  @HttpCode(200)
  echo(@Body() body: { items: unknown[] }): { count: number } {
    return { count: body.items.length };
  }
}

@Module({ controllers: [AppController] })
export class AppModule {}
