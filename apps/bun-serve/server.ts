Bun.serve({
  port: Number(process.env.PORT),
  hostname: "127.0.0.1",
  reusePort: false,
  // Functions, because Bun caches a route that is a plain Response and runs no handler for it.
  routes: {
    "/json": { GET: () => Response.json({ message: "Hello, World!" }) },
    "/users/:id": {
      GET: ({ params, url }) => {
        const mark = url.indexOf("?");
        const fields = mark < 0 ? null : new URLSearchParams(url.slice(mark)).get("fields");
        return Response.json({ id: params.id, fields });
      },
    },
    "/echo": { POST: async (request) => Response.json({ count: (await request.json()).items.length }) },
  },
  fetch: () => Response.json({ error: "Not Found" }, { status: 404 }),
});
