"""Seeded random stories on a small, dense world. Some of their writes are refused, which is part of the test."""

import random

AGENTS = ["ada", "ben", "cy", "dov"]
THINGS = ["box", "key", "lamp"]
GROUPS = ["guild", "crew"]
PLACES = ["town", "hall", "study", "yard", "hearth", "nook"]
PORTALS = ["door", "gate", "hatch"]
WORDS = ["rain", "letter", "knife", "bell", "harbour", "鍵", "café"]
ATTITUDES = ["knows", "knows", "remembers", "believes", "suspects", "doubts"]
PUBLIC_GOALS = [
    "fact(F, S, P, O)",
    "believes(A, S, P, O)",
    "may_know(A, R)",
    "witnessed(A, E)",
    "transmitted(F, T, R)",
    "suppressed(A, R)",
    "future(A, R)",
]

STAGE = {
    "op": "declare",
    "entities": [
        {"id": "ada", "kind": "agent", "label": "Ada"},
        {"id": "ben", "kind": "agent", "label": "Ben", "stranger": "a clerk"},
        {"id": "cy", "kind": "agent", "label": "Cy", "stranger": "a guard"},
        {"id": "dov", "kind": "agent", "label": "Dov"},
        *({"id": id_, "kind": "thing"} for id_ in THINGS),
        *({"id": id_, "kind": "group"} for id_ in GROUPS),
        {"id": "town", "kind": "place", "level": "region"},
        *({"id": id_, "kind": "place", "parent": "town"} for id_ in ("hall", "study", "yard")),
        {"id": "hearth", "kind": "place", "parent": "hall", "level": "poi"},
        {"id": "nook", "kind": "place", "parent": "hearth", "level": "poi"},
    ],
    "predicates": [
        {"id": "colour", "takes": "value", "cardinality": "one", "changes": True, "visibility": "public"},
        {"id": "born-in", "takes": "value", "cardinality": "one"},
        {"id": "likes", "takes": "entity", "visibility": "own"},
        {"id": "is-cursed", "takes": "nothing"},
        {"id": "is-deaf", "takes": "nothing", "changes": True, "blocks": ["sound"]},
    ],
    "portals": [
        {"id": "door", "from": "hall", "to": "study", "sound": 8, "sight": 6},
        {"id": "gate", "from": "hearth", "to": "yard", "sound": 4, "sight": 9, "one_way": True},
        {"id": "hatch", "from": "study", "to": "yard", "sound": 7, "sight": 2},
    ],
    "rules": "entitled(A, F) :- fact(F, X, :is-cursed, _), canon(X, o:located-in, A).",
}


class Teller:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.tick = 0
        self.claims = []
        # (id, tick, an agent who may well hold it)
        self.records = []

    def maybe(self, chance, **fields):
        return fields if self.random.random() < chance else {}

    def plain_claim(self):
        pick = self.pick
        if self.claims and self.random.random() < 0.3:
            claim = pick(self.claims)
        else:
            claim = pick(
                [
                    [pick(AGENTS), "located-in", pick(PLACES[1:])],
                    [pick(AGENTS), "located-in", pick(["hall", "study"])],
                    [pick(AGENTS + THINGS), "located-in", pick(PLACES + THINGS + AGENTS)],
                    [
                        pick([*AGENTS, *THINGS, "hall", "town", "nook", "world"]),
                        "colour",
                        pick(["red", "blue", 1, True]),
                    ],
                    [pick(AGENTS), "born-in", pick(["Ely", "Rye"])],
                    [pick(AGENTS + GROUPS), "likes", pick(THINGS)],
                    [pick(THINGS), "is-cursed"],
                    [pick(AGENTS), pick(["is-asleep", "is-deaf"])],
                    [pick(AGENTS), "member-of", pick(GROUPS)],
                    [pick(AGENTS), "is-called", pick(["Wulf", "Tom Bell"])],
                    [pick(PORTALS), "is-open"],
                ]
            )
            self.claims.append(claim)
        return ["not", claim] if self.random.random() < (0.5 if len(claim) == 2 else 0.15) else claim

    def claim(self):
        claim = self.plain_claim()
        while self.random.random() < 0.2:
            claim = [self.pick(AGENTS), "believes", claim]
        return claim

    def text(self):
        words = self.random.choices(WORDS, k=self.random.randint(1, 4))
        return " ".join([f"{{:{self.pick(AGENTS + THINGS)}}}", *words]) + "."

    def named(self, agent):
        id_ = f"r{self.random.randrange(10**6)}"
        self.records.append((id_, self.tick, agent))
        return {"id": id_, **self.maybe(0.1, classification="spoiler")}

    def fact(self):
        agent = self.pick(AGENTS)
        allow = self.maybe(0.3, allow=[self.pick([agent, agent, *GROUPS, "world"])])
        if self.random.random() < 0.08:
            return {"kind": "fact", **self.named(agent), "text": self.text(), **allow}
        visibility = self.maybe(0.2, visibility=self.pick(["private", "own", "public"]))
        return {"kind": "fact", **self.named(agent), "claim": self.plain_claim(), **allow, **visibility}

    def holding(self, at_an_event):
        holder = self.pick(AGENTS)
        return {
            "kind": "holding",
            **self.named(holder),
            "holder": holder,
            "claim": self.claim(),
            "attitude": self.pick(ATTITUDES),
            **self.maybe(0.6, text=self.text()),
            **self.maybe(0.1, accessibility="suppressed"),
            **self.maybe(0.5 * at_an_event, via="witnessed"),
        }

    def event(self):
        event = {**self.named(self.pick(AGENTS)), **self.maybe(0.7, label=self.text())}
        if self.random.random() < 0.85:
            event |= {"at": self.pick(PLACES[1:]), **self.maybe(0.8, actor=self.pick(AGENTS))}
            event |= self.maybe(0.5, shows=[self.claim(), self.claim()]) | self.maybe(0.5, says=[self.claim()])
            event |= self.maybe(0.4, speech=self.text())
            event |= self.maybe(0.4, volume=self.pick(["whisper", "shout"]), to=[self.pick(AGENTS)])
        return event

    def commit(self):
        event = {"event": self.event()} if self.random.random() < 0.5 else {}
        count = self.random.randint(not event, 3)
        records = [self.fact() if self.random.random() < 0.65 else self.holding(bool(event)) for _ in range(count)]
        earlier = self.maybe(0.1, tick=self.random.randint(0, self.tick), backdated=True)
        return {"op": "commit", "tick": self.tick, **event, "records": records, **earlier}

    def transmit(self):
        source, _, teller = self.pick(self.records)
        hearer = self.pick([agent for agent in AGENTS if agent != teller])
        how = self.pick(
            [
                {"source": source},
                {"source": source, "claim": self.claim()},
                {"intent": "deceptive", "claim": self.claim()},
            ]
        )
        telling = {"op": "transmit", "tick": self.tick, **self.named(hearer), "from": teller, "to": hearer, **how}
        return telling | self.maybe(0.3, attitude=self.pick(ATTITUDES)) | self.maybe(0.5, text=self.text())

    def transition(self):
        record, _, holder = self.pick(self.records[-8:])
        state = self.pick(["retracted", "superseded", "forgotten", "suppressed", "suppressed", "recalled"])
        more = (
            {"by": self.pick(self.records)[0]}
            if state == "superseded"
            else {}
            if state == "retracted"
            else {"holder": holder}
        )
        return {"op": "transition", "tick": self.tick, "record": record, "to": state, **more}

    def write(self):
        self.tick += self.random.random() < 0.4
        return self.pick([self.commit, self.commit, self.commit, self.transmit, self.transition])()

    def opening(self):
        placed = [[each, "located-in", self.pick(PLACES[1:5])] for each in AGENTS + THINGS]
        self.claims += placed
        records = [{"kind": "fact", **self.named(self.pick(AGENTS)), "claim": claim} for claim in placed]
        return [STAGE, {"op": "commit", "tick": 0, "records": records}]

    def story(self, length):
        """Writes with no undo."""
        return self.opening() + [self.write() for _ in range(length)]

    def reads(self, tick):
        """A look at everything, for one agent and for the narrator."""
        holder, candidates = self.pick(AGENTS), [{"record": id_} for id_, _, _ in self.records]
        claims = [self.claim() for _ in range(8)] + [[self.pick(AGENTS), "believes", self.claim()] for _ in range(3)]
        return [
            {"op": "admit", "holder": holder, "tick": tick, "candidates": candidates},
            {"op": "admit", "tick": tick, "candidates": candidates},
            {"op": "check", "holder": holder, "tick": tick, "claims": claims},
            {"op": "context", "holder": holder, "tick": tick},
            {"op": "context", "tick": tick, "budget": 150, "text": self.pick(WORDS)},
            {"op": "search", "holder": holder, "tick": tick, "text": self.pick(WORDS)},
            *({"op": "query", "goal": goal, "tick": tick} for goal in PUBLIC_GOALS),
        ]


class MindTeller(Teller):
    """Adds summaries, amnesia, feelings, a guise and a document."""

    def opening(self):
        entities = [
            {"id": "fox", "kind": "guise", "label": "the Fox"},
            {"id": "book", "kind": "thing", "document": True},
        ]
        stage, *rest = super().opening()
        return [{**stage, "entities": [*stage["entities"], *entities], "fades": "quarrel 2"}, *rest]

    def plain_claim(self):
        if self.random.random() < 0.15:
            return self.pick([["fox", "is-really", self.pick(AGENTS)], ["fox", "likes", self.pick(THINGS)]])
        return super().plain_claim()

    def write(self):
        if self.random.random() < 0.55:
            return super().write()
        pick, (record, _, agent) = self.pick, self.pick(self.records[-12:])
        hers = [id_ for id_, _, holder in self.records if holder == agent]
        summary = {"kind": "holding", "holder": agent, "text": self.text(), "summarises": [record], "quotes": hers[-1:]}
        moment = pick(["quarrel", "betrayal", "kindness"])
        feeling = {"kind": "feeling", "holder": agent, "about": record, "toward": pick([*AGENTS, "fox"])}
        wearing = [pick(AGENTS[:2]), "appears-as", "fox"]
        commit, since = {"op": "commit", "tick": self.tick}, self.random.randint(0, self.tick)
        amnesia = {"op": "amnesia", "holder": agent, "tick": self.tick, "since": since}
        writing = {"op": "transmit", "tick": self.tick, "from": agent, "to": "book", "intent": "deceptive"}
        return pick(
            [
                *[lambda: {**commit, "records": [{**summary, **self.named(agent)}]}] * 3,
                *[lambda: {**commit, "records": [{**feeling, "moment": moment}]}] * 3,
                lambda: {**commit, "event": {"id": f"turn{self.random.random()}", "turn": len(self.records)}},
                lambda: {**commit, "records": [{"kind": "fact", "claim": pick([wearing, wearing, ["not", wearing]])}]},
                lambda: {**amnesia, "until": min(since + 1, self.tick), "to": pick(["suppressed", "recalled"])},
                lambda: {**writing, **self.named(agent), "claim": self.claim(), "text": self.text()},
                lambda: {"op": "read", "tick": self.tick, "holder": agent, "document": "book"},
            ]
        )()

    def reads(self, tick):
        asked = {"holder": self.pick(AGENTS), "tick": tick}
        return [
            *super().reads(tick),
            {"op": "mood", **asked, "text": self.text()},
            *({"op": "dossier", **asked, "other": other} for other in ("fox", self.pick(AGENTS))),
        ]


class ReasoningTeller(MindTeller):
    """Adds rules of mind, dated claims and the fields by which an event deceives or goes unseen."""

    RULES = """
        o:concludes(A, ( X :likes T )) :- o:holds(A, ( T o:located-in X )), o:is_a(X, o:Agent), o:is_a(T, o:Thing).
        o:concludes(A, ( T :is-cursed )) :- o:holds(A, ( _ :likes T )), not o:holds(A, ( T :colour "red" )).
        o:concludes(A, ( X :born-in "Ely" )) :- o:knows(A, ( o:at 2 ( X o:located-in _ ) )), X != A.
        o:concludes(A, ( :fox o:is-really X )) :- o:heard(A, X, ( _ :is-cursed )), o:is_a(X, o:Agent).
        o:doubts(A, W, C) :- o:heard(A, W, C), o:heard(A, W, Other), o:refutes(A, Other).
        o:doubts(A, W, C) :- o:lied(A, C), o:heard(A, W, C).
        o:trusts(A, W) :- o:holds(A, ( W :born-in "Ely" )).
    """

    def opening(self):
        stage, *rest = super().opening()
        return [{**stage, "rules": stage["rules"] + self.RULES}, *rest]

    def event(self):
        event = super().event()
        if "at" in event:
            noticing, missing = self.random.sample(AGENTS, 2)
            event |= self.maybe(0.5, lies=[self.alibi()]) | self.maybe(0.2, covert=True)
            event |= self.maybe(0.3, noticed_by=[noticing], unnoticed_by=[missing])
        return event

    def alibi(self):
        return ["at", min(2, self.tick), [self.pick(AGENTS), "located-in", self.pick(PLACES[1:4])]]

    def transmit(self):
        telling = super().transmit()
        return telling | self.maybe(0.4 * ("claim" in telling), claim=self.alibi())
