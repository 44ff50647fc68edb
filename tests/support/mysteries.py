"""Seeded random stories among minds that reason. Each rule of mind is here twice: as Datalog, and for the model."""

import random

from tests.support.model import Claim

AGENTS = ["ada", "ben", "cy"]
ABSENT = "eve"
ROOMS = ["hall", "study", "yard"]
ATTITUDES = ["knows", "remembers", "believes", "believes", "suspects", "doubts"]
STAGE = {
    "op": "declare",
    "entities": [
        *({"id": id_, "kind": "agent"} for id_ in (*AGENTS, ABSENT)),
        *({"id": id_, "kind": "thing"} for id_ in ("ring", "lamp")),
        *({"id": id_, "kind": "place"} for id_ in ROOMS),
    ],
    "predicates": [
        {"id": "colour", "takes": "value", "cardinality": "one", "changes": True, "visibility": "public"},
        {"id": "stolen-by", "takes": "entity", "cardinality": "one"},
        *({"id": id_, "takes": "nothing"} for id_ in ("is-guilty", "is-honest", "is-liar", "is-wary")),
    ],
    "portals": [{"id": "wall", "from": "hall", "to": "study", "sound": 8, "sight": 0}],
}


def those(claims, predicate, **fields):
    wanted = {"predicate": predicate, "affirmed": True, "at": None, "believer": None, **fields}
    return [claim for claim in claims if claim._replace(**wanted) == claim]


def false_alibis(mind):
    for who, claim in mind.heard:
        is_alibi = claim.at is not None and claim == Claim(who, "located-in", claim.value, at=claim.at)
        if is_alibi and claim._replace(subject=mind.me) in mind.knows and claim not in mind.knows:
            yield claim._replace(affirmed=False)


RULES = {
    "o:doubts(A, W, C) :- o:heard(A, W, C), o:heard(A, W, Other), o:refutes(A, Other).": lambda mind: [
        (who, claim) for who, claim in mind.heard if any(mind.refutes(other) for he, other in mind.heard if he == who)
    ],
    "o:doubts(A, W, C) :- o:lied(A, C), o:heard(A, W, C).": lambda mind: [
        (who, claim) for who, claim in mind.heard if claim in mind.lied
    ],
    "o:doubts(A, W, C) :- o:heard(A, W, C), o:holds(A, ( W :is-liar )).": lambda mind: [
        (who, claim) for who, claim in mind.heard if Claim(who, "is-liar") in mind.holds
    ],
    "o:doubts(A, W, ( W :is-honest )) :- o:holds(A, ( W :is-guilty )).": lambda mind: [
        (each.subject, Claim(each.subject, "is-honest")) for each in those(mind.holds, "is-guilty")
    ],
    "o:trusts(:ada, :ben).": lambda mind: ["ben"] * (mind.me == "ada"),
    "o:trusts(A, W) :- believes(A, W, :is-honest, true).": lambda mind: [
        each.subject for each in those(mind.holds, "is-honest")
    ],
    """o:concludes(A, ( :ring :stolen-by W )) :-
        o:is_a(W, o:Agent), W != A, o:holds(A, ( o:at 2 ( W o:located-in :study ) )).""": lambda mind: [
        Claim("ring", "stolen-by", each.subject)
        for each in those(mind.holds, "located-in", value="study", at=2)
        if each.subject in AGENTS and each.subject != mind.me
    ],
    "o:concludes(A, ( W :is-guilty )) :- o:holds(A, ( :ring :stolen-by W )).": lambda mind: [
        Claim(each.value, "is-guilty") for each in those(mind.holds, "stolen-by")
    ],
    """o:concludes(A, ( W :is-honest )) :-
        o:heard(A, W, _), o:is_a(W, o:Agent), not o:holds(A, ( W :is-guilty )).""": lambda mind: [
        Claim(who, "is-honest") for who, _ in mind.heard if who in AGENTS and Claim(who, "is-guilty") not in mind.holds
    ],
    """o:concludes(A, ( o:at T ( o:not ( W o:located-in R ) ) )) :-
        o:heard(A, W, ( o:at T ( W o:located-in R ) )), o:knows(A, ( o:at T ( A o:located-in R ) )),
        not o:knows(A, ( o:at T ( W o:located-in R ) )).""": false_alibis,
    "o:concludes(A, ( :ring o:located-in W )) :- o:holds(A, ( W :is-guilty )).": lambda mind: [
        Claim("ring", "located-in", each.subject) for each in those(mind.holds, "is-guilty")
    ],
    "o:concludes(A, ( o:not ( W :is-honest ) )) :- o:holds(A, ( :eve o:believes ( W :is-guilty ) )).": lambda mind: [
        Claim(each.subject, "is-honest", affirmed=False) for each in those(mind.holds, "is-guilty", believer=ABSENT)
    ],
    "o:concludes(A, ( :eve o:believes ( W :is-guilty ) )) :- o:lied(A, C), C = ( W :is-guilty ).": lambda mind: [
        each._replace(believer=ABSENT) for each in those(mind.lied, "is-guilty")
    ],
    """o:concludes(A, ( :lamp :colour "red" )) :-
        o:said(A, ( :lamp :colour _ )), not o:holds(A, ( :lamp :colour "red" )).""": lambda mind: [
        Claim("lamp", "colour", "red")
        for _ in those(mind.said, "colour")
        if Claim("lamp", "colour", "red") not in mind.holds
    ],
    "o:concludes(A, ( o:at 4 ( :lamp :colour V ) )) :- o:holds(A, ( :lamp :colour V )).": lambda mind: [
        each._replace(at=4) for each in those(mind.holds, "colour")
    ],
    "o:concludes(A, ( W :is-liar )) :- o:heard(A, W, C), o:is_a(W, o:Agent), o:refutes(A, C).": lambda mind: [
        Claim(who, "is-liar") for who, claim in mind.heard if who in AGENTS and mind.refutes(claim)
    ],
    "o:concludes(A, ( A :is-wary )) :- o:is_a(A, o:Agent), N = count : { witnessed(A, _) }, N > 1.": lambda mind: (
        [Claim(mind.me, "is-wary")] * (len(mind.witnessed) > 1)
    ),
    "o:concludes(A, ( W :is-wary )) :- o:knows(A, ( o:at 5 ( W o:located-in _ ) )), W != A.": lambda mind: [
        Claim(each.subject, "is-wary") for each in those(mind.knows, "located-in", at=5) if each.subject != mind.me
    ],
}


class Mystery:
    """Some of its writes are refused."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.tick, self.claims = 0, []
        # (id, an agent who may well hold it)
        self.records = []
        # Neighbouring seeds share their rules, which take long to compile.
        self.undeclared = random.Random(seed // 12).sample(list(RULES), 14)

    def chance(self, of):
        return self.random.random() < of

    def maybe(self, chance, **fields):
        return fields if self.chance(chance) else {}

    def named(self, agent):
        self.records.append((f"r{len(self.records)}", agent))
        return {"id": self.records[-1][0], **self.maybe(0.2, classification="spoiler")}

    def truth(self):
        pick, who = self.pick, self.pick(AGENTS)
        return pick(
            [
                *[Claim(who, "located-in", pick([*ROOMS, "study"]))] * 4,
                Claim(pick(["ring", "lamp"]), "located-in", pick([*ROOMS, who])),
                Claim("lamp", "colour", pick(["red", "blue"]), not self.chance(0.2)),
                Claim(who, "is-asleep", affirmed=self.chance(0.4)),
                *[Claim("ring", "stolen-by", who, not self.chance(0.2))] * 2,
                *[Claim(who, pick(["is-guilty", "is-guilty", "is-honest", "is-liar"]), None, self.chance(0.7))] * 3,
            ]
        )

    def claim(self, dated=True):
        if dated and self.claims and self.chance(0.35):
            claim = self.pick(self.claims)
            return claim._replace(affirmed=claim.affirmed != self.chance(0.4)).json()
        claim = self.truth()
        if dated and claim.changes and self.chance(0.6):
            claim = claim._replace(at=min(self.tick, self.pick([2, 2, 4, self.random.randint(0, self.tick)])))
        self.claims.append(claim._replace(believer=ABSENT) if self.chance(0.12) else claim)
        return self.claims[-1].json()

    def some(self, make, chance):
        return [make() for _ in range(2) if self.chance(chance)]

    def fact(self):
        claim, agent = self.truth(), self.pick(AGENTS)
        allow = self.maybe(0 if claim.changes else 0.7, allow=[agent])
        return {"kind": "fact", **self.named(agent), "claim": claim.json(), **allow}

    def holding(self):
        holder = self.pick(AGENTS)
        fields = {"holder": holder, "claim": self.claim(), "attitude": self.pick(ATTITUDES)}
        return {"kind": "holding", **self.named(holder), **fields, **self.maybe(0.1, accessibility="suppressed")}

    def event(self):
        noticing, missing, actor = *self.random.sample(AGENTS, 2), self.pick(AGENTS)
        return {
            **self.named(self.pick(AGENTS)),
            "at": self.pick(ROOMS[:2]),
            "actor": actor,
            "shows": self.some(lambda: self.claim(dated=False), 0.3),
            "does": self.some(lambda: self.truth().json(), 0.1),
            "sets": self.some(lambda: self.truth().json(), 0.1),
            "says": self.some(self.claim, 0.3),
            "lies": self.some(self.claim, 0.3),
            **self.maybe(0.2, noticed_by=[noticing]),
            **self.maybe(0.2, unnoticed_by=[missing]),
            **self.maybe(0.1, covert=True),
        }

    def when(self):
        return self.random.randint(0, self.tick) if self.chance(0.15) else self.tick

    def commit(self):
        event = {"event": self.event()} if self.chance(0.4) else {}
        records = [self.pick([self.fact, self.fact, self.holding])() for _ in range(self.random.randint(not event, 2))]
        return {"op": "commit", "tick": self.when(), "backdated": True, **event, "records": records}

    def transmit(self):
        source, teller = self.pick(self.records)
        hearer = self.pick([agent for agent in AGENTS if agent != teller])
        claim = self.claim()
        if self.chance(0.2):
            claim = ["at", min(2, self.tick), [teller, "located-in", self.pick(ROOMS)]]
        how = {"source": source} if self.chance(0.4) else {"intent": "deceptive"}
        how |= self.maybe(0.2, attitude=self.pick(ATTITUDES))
        parties = {"from": teller, "to": hearer}
        return {"op": "transmit", "tick": self.when(), **self.named(hearer), **parties, "claim": claim, **how}

    def transition(self):
        record, holder = self.pick(self.records[-12:])
        state = self.pick(["retracted", "superseded", "forgotten", "suppressed", "suppressed", "recalled", "recalled"])
        more = {"retracted": {}, "superseded": {"by": self.pick(self.records)[0]}}.get(state, {"holder": holder})
        return {"op": "transition", "tick": self.when(), "backdated": True, "record": record, "to": state, **more}

    def advance(self):
        self.tick += self.chance(0.5)
        return {"op": "advance", "tick": self.tick}

    def plain_write(self):
        self.tick += self.chance(0.2)
        return self.pick([*[self.commit] * 5, *[self.transmit] * 5, *[self.transition] * 3, self.advance])()

    def declare(self, count):
        rules, self.undeclared = self.undeclared[:count], self.undeclared[count:]
        return {"op": "declare", "rules": "\n".join(rules)}

    def write(self, version):
        luck = self.random.random()
        if luck < 0.06 and self.undeclared:
            return self.declare(4)
        if luck < 0.1:
            return {"op": "undo", "version": self.random.randint(max(3, version - 3), version)}
        if luck < 0.14:
            span = {"since": max(0, self.tick - 2), "to": self.pick(["suppressed", "suppressed", "recalled"])}
            return {"op": "amnesia", "holder": self.pick(AGENTS), "tick": self.tick, **span}
        if luck < 0.22:
            return {"op": "batch", "requests": [self.plain_write(), self.plain_write()]}
        return self.plain_write()

    def opening(self):
        placed = [[each, "located-in", self.pick(ROOMS[:2])] for each in (*AGENTS, "ring", "lamp")]
        records = [{"kind": "fact", **self.named(self.pick(AGENTS)), "claim": claim} for claim in placed]
        return [STAGE, {"op": "commit", "tick": 0, "records": records}, self.declare(10)]

    def story(self, world, length):
        """Play it, and give each write that the world takes with its reply."""
        opening = self.opening()
        for n in range(length):
            write = opening[n] if n < len(opening) else self.write(world.version)
            reply = world.call(write)
            if reply["ok"]:
                yield write, reply
            else:
                assert n >= len(opening), reply
                assert reply["error"]["code"] in ("invalid", "not-found"), reply
