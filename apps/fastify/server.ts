import { serve } from "./routes.ts";

await serve({ json: {}, user: {}, echo: {} });
