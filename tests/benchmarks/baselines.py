"""`admit` without Omnia: by hand in SQL on the same file, and in SPARQL on pyoxigraph. Both take and give JSON.

They do only what the benchmark's requests need (holdings with texts, read by label), which makes them hard to beat.
"""

import json
import re
import sqlite3
import zlib

from omnia.values import NAMESPACE, PREFIXES

_MENTION = re.compile(r"\{:([^{}]+)\}")
_WORLD = "urn:omnia-world:"


def _reply(request, outcomes, labels):
    """From each record's (reason, text), and a function from ids to labels."""
    names = labels({id_ for _, text in outcomes.values() if text for id_ in _MENTION.findall(text)})
    candidates, admitted, reasons, used = request["candidates"], [], {}, 0
    for n, candidate in sorted(enumerate(candidates), key=lambda pair: -pair[1].get("priority", 0)):
        reason, text = outcomes.get(candidate["record"], ("unknown", None))
        if reason is None:
            text = _MENTION.sub(lambda match: names[match[1]], text)
            cost = (len(text) + 3) // 4
            if used + cost <= request["budget"]:
                used += cost
                admitted.append({"id": candidate["record"], "text": text, "cost": cost})
                continue
        reasons[n] = reason or "over-budget"
    refused = [{"id": candidates[n]["record"], "reason": reasons[n]} for n in sorted(reasons)]
    return json.dumps({"ok": True, "admitted": admitted, "refused": refused, "used": used}).encode()


class HandWritten:
    def __init__(self, path):
        self._db = sqlite3.connect(path, isolation_level=None)
        self._db.execute("PRAGMA cache_size = -48000")
        self._db.execute("CREATE TEMP TABLE undone(version INTEGER PRIMARY KEY)")
        self._db.execute(
            "INSERT OR IGNORE INTO undone SELECT v.id FROM version u JOIN version v ON v.id > u.parent AND v.id < u.id"
        )
        code = self._codes([*(NAMESPACE + each for each in _TERMS), PREFIXES["rdfs"] + "label"])
        tick, text, forgotten, suppressed = (code[NAMESPACE + each] for each in _TERMS)
        self._label = code[PREFIXES["rdfs"] + "label"]
        live = "version NOT IN undone"
        latest = f"""(SELECT state FROM holder_transition WHERE record = t.s AND agent = :holder
            AND tick <= :tick AND {live} ORDER BY tick DESC, ordinal DESC LIMIT 1)"""
        self._admit = f"""SELECT id, reason, CASE WHEN reason IS NULL THEN (
                SELECT term.text FROM triple x JOIN term ON term.id = -x.o WHERE x.s = r.s AND x.p = {text} AND x.{live}
            ) END FROM (SELECT term.text id, t.s, CASE
                WHEN t.o > :tick THEN 'future'
                WHEN EXISTS(SELECT 1 FROM mark m WHERE m.record = t.s AND m.tick <= :tick AND m.{live} AND (
                    EXISTS(SELECT 1 FROM retraction WHERE record = t.s AND tick <= :tick AND {live})
                    OR {latest} = {forgotten}
                    OR EXISTS(SELECT 1 FROM correction WHERE record = t.s AND tick <= :tick AND {live} AND EXISTS(
                        SELECT 1 FROM held WHERE agent = :holder AND record = correction AND tick <= :tick AND {live}))
                )) THEN 'inactive'
                WHEN NOT EXISTS(SELECT 1 FROM held WHERE agent = :holder AND record = t.s AND tick <= :tick AND {live})
                    THEN 'not-held'
                WHEN {latest} = {suppressed} THEN 'withheld' END reason
            FROM json_each(:hashes) j CROSS JOIN term ON term.hash = j.value AND term.kind = 0
            CROSS JOIN triple t ON t.s = -term.id AND t.p = {tick} AND t.{live} LIMIT -1) r"""

    def _codes(self, ids):
        sql = "SELECT text, -id FROM term WHERE kind = 0 AND hash IN (SELECT value FROM json_each(?))"
        return dict(self._db.execute(sql, (_hashes(ids),)))

    def _labels(self, ids):
        sql = f"""SELECT n.text, l.text FROM json_each(?) j CROSS JOIN term n ON n.hash = j.value AND n.kind = 0
            CROSS JOIN triple t ON t.s = -n.id AND t.p = {self._label} CROSS JOIN term l ON l.id = -t.o"""
        return dict(self._db.execute(sql, (_hashes(ids),)))

    def admit(self, line):
        request = json.loads(line)
        self._db.execute("BEGIN")
        values = {
            "holder": self._codes([request["holder"]])[request["holder"]],
            "tick": request["tick"],
            "hashes": _hashes(candidate["record"] for candidate in request["candidates"]),
        }
        outcomes = {id_: (reason, text) for id_, reason, text in self._db.execute(self._admit, values)}
        reply = _reply(request, outcomes, self._labels)
        self._db.execute("COMMIT")
        return reply

    def close(self):
        self._db.close()


_TERMS = ("tick", "text", "Forgotten", "Suppressed")


def _hashes(ids):
    return json.dumps([zlib.crc32(id_.encode()) - 2**31 for id_ in ids])


class Oxigraph:
    """The world's newest triples, in pyoxigraph's memory store."""

    def __init__(self, world):
        import pyoxigraph

        self._store = pyoxigraph.Store()
        text = "".join(f"{s.n3()} {p.n3()} {o.n3()} .\n" for s, p, o in world.graph)
        self._store.load(text.encode(), pyoxigraph.RdfFormat.N_TRIPLES)

    def _labels(self, ids):
        values = " ".join(f"<{_WORLD}{id_}>" for id_ in ids)
        query = f"SELECT ?e ?l {{ VALUES ?e {{ {values} }} LATERAL {{ ?e <{PREFIXES['rdfs']}label> ?l }} }}"
        return {e.value.removeprefix(_WORLD): label.value for e, label in self._store.query(query)}

    def admit(self, line):
        request = json.loads(line)
        holder, tick = f"<{_WORLD}{request['holder']}>", request["tick"]
        values = " ".join(f"<{_WORLD}{candidate['record']}>" for candidate in request["candidates"])
        query = f"""PREFIX o: <{NAMESPACE}> SELECT ?r ?reason ?text {{ VALUES ?r {{ {values} }}
            LATERAL {{ ?r o:tick ?tick ; o:text ?text ; o:holder ?holder }}
            LATERAL {{ OPTIONAL {{ SELECT ?r ?state {{
                ?m o:record ?r LATERAL {{ ?m o:holder {holder} ; o:to ?state ; o:tick ?t ; o:order ?n }}
                FILTER(?t <= {tick})
            }} ORDER BY DESC(?t) DESC(?n) LIMIT 1 }} }}
            LATERAL {{ OPTIONAL {{ SELECT ?r ?void {{
                ?x o:record ?r LATERAL {{ ?x o:to ?void ; o:tick ?xt }}
                LATERAL {{ OPTIONAL {{ ?x o:by ?by LATERAL {{ ?by o:holder ?has ; o:tick ?bt }} }} }}
                FILTER(?xt <= {tick} && (?void = o:Retracted || ?has = {holder} && ?bt <= {tick}))
            }} LIMIT 1 }} }}
            BIND(COALESCE(?state, o:Recalled) AS ?latest)
            BIND(IF(?tick > {tick}, "future", IF(BOUND(?void) || ?latest = o:Forgotten, "inactive",
                IF(?holder != {holder}, "not-held", IF(?latest = o:Suppressed, "withheld", "")))) AS ?reason) }}"""
        outcomes = {
            record.value.removeprefix(_WORLD): (reason.value, None) if reason.value else (None, text.value)
            for record, reason, text in self._store.query(query)
        }
        return _reply(request, outcomes, self._labels)
