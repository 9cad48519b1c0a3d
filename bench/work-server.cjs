// A server whose cost is mostly its handler. With --conditions=more-work, that does 16 units of work in place of 14.
const { createServer } = require("node:http");

const units = process.execArgv.includes("--conditions=more-work") ? 16 : 14;
const text = JSON.stringify(Array.from({ length: 10 }, (_, id) => ({ id, name: `item-${id}` })));

createServer((_request, response) => {
  let items = 0;
  for (let unit = 0; unit < units; unit++) items = JSON.parse(JSON.stringify(JSON.parse(text))).length;
  response.end(String(items));
}).listen(Number(process.env.PORT), "127.0.0.1");
