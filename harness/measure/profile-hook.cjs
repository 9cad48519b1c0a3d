// Preloaded into a server under --profile. It profiles for as long as the file `on` exists, so that the profile holds
// the load and neither the start nor the warm-up. A file is the switch because a signal would end a start script.
const { existsSync, renameSync, writeFileSync } = require("node:fs");
const { Session } = require("node:inspector");
const { join } = require("node:path");

const folder = process.env.HARNESS_PROFILE;
let session = null;

function poll() {
  const isOn = existsSync(join(folder, "on"));
  if (isOn && !session) {
    session = new Session();
    session.connect();
    session.post("Profiler.enable");
    session.post("Profiler.start");
  } else if (!isOn && session) {
    session.post("Profiler.stop", (error, result) => {
      if (error) throw error;
      const file = join(folder, `${process.pid}.cpuprofile`);
      writeFileSync(`${file}.part`, JSON.stringify(result.profile));
      renameSync(`${file}.part`, file);
    });
    session = null;
  }
}

if (require("node:worker_threads").isMainThread) setInterval(poll, 50).unref();
