// Runs an empty Bluesky network until it is killed, and writes its addresses to the named file.
import { renameSync, writeFileSync } from "node:fs";
import { TestNetwork } from "@atproto/dev-env";

const network = await TestNetwork.create({ dbPostgresSchema: "midmod" });
const addresses = {
  pds: `http://127.0.0.1:${network.pds.port}`,
  appview: `http://127.0.0.1:${network.bsky.port}`,
  admin: network.pds.adminAuth(),
};
const file = process.argv[2];
writeFileSync(`${file}.draft`, JSON.stringify(addresses));
renameSync(`${file}.draft`, file);
process.on("SIGTERM", () => process.exit(0));
