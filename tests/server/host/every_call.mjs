import { Host, Seat } from "./omnia.mjs";

const [url, token] = process.argv.slice(2);
const host = new Host(url, token);
const tokens = await host.create("a", ["ann", "bob"]);
const ann = new Seat(url, "a", tokens.ann);
const events = new Seat(url, "a", tokens.bob).events();
const refusal = (error) => console.log(error.status, error.code);

console.log((await ann.move((await ann.moves()).find((move) => move.verb === "take"))).view.carried[0]);
console.log((await events.next()).value.news[0]);
// An upgrade drops every stream.
await host.upgrade("a");
await ann.play('"Olé \\ 😀."');
console.log((await events.next()).value.news[0]);
await host.replaceToken("a", "bob");
await events.next().catch(refusal);
await ann.play("").catch(refusal);

await host.copy("a", "b");
const uploaded = await host.upload("c", await host.download("b"));
console.log((await new Seat(url, "c", uploaded.ann).view()).view.carried[0]);
await host.delete("b");
const ids = [];
for await (const save of host.saves()) ids.push(save.id);
console.log(ids.join(" "));
console.log((await host.upgrade("c", { dryRun: true })).changes.length);

const stop = new AbortController();
for await (const _ of ann.events({ signal: stop.signal })) stop.abort();
