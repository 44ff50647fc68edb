// Looking things up in the outline, and what to call them.

import { capital } from "../dom.js";
import { ruleInWords } from "./wording.js";
import { source } from "../source.js";

const indexes = new WeakMap();

function index() {
  const { things } = source.outline;
  if (!indexes.has(things)) {
    indexes.set(things, { byId: new Map(things.map((thing) => [thing.id, thing])), byKind: Map.groupBy(things, (thing) => thing.kind) });
  }
  return indexes.get(things);
}

export const thingOf = (id) => index().byId.get(id);
/** With what is built in. */
export const allOfKind = (kind) => index().byKind.get(kind) ?? [];
const isScene = (thing) => thing.kind !== "ending" && thing.values?.when;
export const ofKind = (kind) => (kind === "scene" ? source.outline.things.filter(isScene) : allOfKind(kind).filter((thing) => thing.written.length));
/** A scene is an event, a telling or a transition that waits. */
export const formOf = (kind) => (kind === "scene" ? { ...source.info.forms.event, title: "Scenes", one: "scene" } : source.info.forms[kind]);
export const isWithin = (thing, { file, line }) => thing.written.some((at) => at.file === file && at.line <= line && line <= at.last_line);
export const thingAt = (place) => source.outline.things.findLast((thing) => thing.values && isWithin(thing, place));
export const nameOf = (id) => thingOf(id)?.label ?? (thingOf(id)?.kind === "predicate" ? id.replaceAll("-", " ") : id);

export const mentioned = (text) => text.replace(/\{:([^{}]+)\}/g, (_, id) => nameOf(id));

function sentence({ subject, predicate, name, value, denied, at }) {
  const object = name === undefined ? (value ?? "") : nameOf(name);
  return `${denied ? "Not: " : ""}${nameOf(subject)} ${nameOf(predicate)} ${object}`.trim() + (at === undefined ? "" : ` at ${typeof at === "number" ? "tick " : ""}${at}`);
}

export function titleOf({ id, kind, label, values }) {
  const first = (field) => values?.[field]?.[0];
  const named = (field) => (first(field) ? nameOf(first(field)) : "?");
  const stated = first("claim") ? sentence(first("claim")) : first("text") && mentioned(first("text"));
  if (first("rule")) return ruleInWords(first("rule"));
  if (label) return mentioned(label);
  if (kind === "telling") return `${named("from")} tells ${named("to")}`;
  if (kind === "transition" && first("to")) return `${first("to")}: ${first("record") ?? "?"}`;
  if (kind === "holding" && stated) return `${named("holder")}: ${stated}`;
  if (kind === "guard" && first("keeps")) return `${named("holder")} keeps back: ${sentence(first("keeps"))}`;
  if (kind === "expectation") {
    const tests = ["never", "ever", "always", "never-reads", "reaches", "needs"].filter(first).join(", ");
    return `${named("holder")}: ${tests.replace("-", " ") || "?"}`;
  }
  return stated ?? (id.startsWith("_:") ? capital(source.info.forms[kind].one) : nameOf(id));
}
