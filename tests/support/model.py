"""Who holds what, in plain Python and from the contract alone: an oracle for a stage of bare rooms.

It takes only perception and the reach of an amnesia from the engine. Claims are nested only under one who takes
no part in the story, so that no chain shares anything.
"""

import math
from collections import defaultdict
from typing import NamedTuple

ONE_VALUED = {"located-in", "colour", "stolen-by"}
CHANGING = {"located-in", "colour", "is-asleep"}
PUBLIC = CHANGING
KNOWN = ("knows", "remembers")
# The order within a write.
VIEW_ENDS, MISSED, SAID, SHOWN, WRITTEN, GRANTED, CONCLUDED = range(7)


class Claim(NamedTuple):
    subject: str
    predicate: str
    value: object = None
    affirmed: bool = True
    at: int | None = None
    believer: str | None = None

    @classmethod
    def of(cls, claim):
        if claim[0] == "not":
            return cls.of(claim[1])._replace(affirmed=False)
        if claim[0] == "at":
            return cls.of(claim[2])._replace(at=claim[1])
        if claim[1] == "believes":
            return cls.of(claim[2])._replace(believer=claim[0])
        return cls(*claim)

    def json(self):
        claim = [each for each in self[:3] if each is not None]
        claim = claim if self.affirmed else ["not", claim]
        claim = claim if self.at is None else ["at", self.at, claim]
        return claim if self.believer is None else [self.believer, "believes", claim]

    @property
    def slot(self):
        return self.subject, self.predicate, self.at, self.believer

    @property
    def key(self):
        return self.slot, self.value

    @property
    def changes(self):
        return self.at is None and self.predicate in CHANGING

    def rivals(self, other):
        one_valued = self.affirmed and other.affirmed and self.predicate in ONE_VALUED
        return self.key == other.key or (one_valued and self.slot == other.slot)

    def clashes(self, other):
        return self != other and self.rivals(other)


class Given(NamedTuple):
    """One way in which a record gives her a claim. `when` is a tick, a write and an order within the write."""

    claim: Claim
    record: str | None
    when: tuple
    attitude: str = "knows"
    speaker: str | None = None
    way: str = ""


def current(ranked):
    """Of (rank, claim) pairs, the claims that no higher one displaces."""
    slots = defaultdict(list)
    for rank, claim in ranked:
        slots[claim.slot].append((rank, claim))
    return {
        claim
        for rank, claim in ranked
        if not any(higher > rank and claim.rivals(other) for higher, other in slots[claim.slot])
    }


def answer(claims, claim):
    if claim in claims:
        return "holds"
    if claim._replace(affirmed=not claim.affirmed) in claims:
        return "holds-opposite"
    if any(each.affirmed and each.rivals(claim._replace(affirmed=True)) for each in claims):
        return "holds-other-value" if claim.affirmed else "holds"
    return None


class Thoughts(NamedTuple):
    tick: int = 0
    # claim -> since when she has drawn it
    conclusions: dict = {}  # noqa: RUF012
    doubts: frozenset = frozenset()
    trust: frozenset = frozenset()


class Mind:
    """What the rules of mind may read of her."""

    def __init__(self, me, given, spoken, witnessed, thoughts):
        self.me, self.witnessed = me, witnessed
        drawn = thoughts.conclusions
        sure = {claim for claim in drawn if not any(map(claim.clashes, drawn))}
        self.given = [
            *(
                each._replace(attitude="doubts") if (each.speaker, each.claim) in thoughts.doubts else each
                for each in given
            ),
            *(
                Given(claim, None, when, "believes" if claim in sure else "doubts", way="concluded")
                for claim, when in drawn.items()
            ),
        ]
        credited = [each for each in self.given if each.attitude != "doubts"]
        self.holds = current([(self._rank(each, thoughts.trust), each.claim) for each in credited])
        self.knows = self.holds & {each.claim for each in credited if each.attitude in KNOWN}
        self.stated = {each.claim for each in self.given if each.way != "dated"}
        self.heard = {(each.speaker, each.claim) for each in given if each.speaker}
        self.said = {claim for claim, _ in spoken}
        self.lied = {claim for claim, is_lie in spoken if is_lie}
        self._firm = self.knows | (self.holds & sure)

    @staticmethod
    def _rank(given, trust):
        tiers = [given.way == "in view"]
        if not given.claim.changes:
            is_known = given.attitude in KNOWN
            tiers += [is_known, given.way == "concluded", not is_known and given.speaker in trust]
        return (*tiers, given.when)

    def refutes(self, claim):
        return not claim.changes and any(map(claim.clashes, self._firm))


def loop(step, start):
    """The rounds since the one that is repeated."""
    rounds = [start]
    while (following := step(rounds[-1])) not in rounds:
        rounds.append(following)
    return rounds[rounds.index(following) :]


class Model:
    def __init__(self, agents):
        self.agents = agents
        self.rules = {"concludes": [], "doubts": [], "trusts": []}
        self.writes = self.clock = self.greatest = 0
        self.facts, self.allowed, self.events = [], {}, set()
        # (record, tick, the record that supersedes it or None)
        self.endings = []
        # (agent, record, the write of an amnesia that a new sight of it undoes)
        self.until_seen = set()
        self.held = {her: {} for her in agents}
        self.given, self.spoken, self.states = ({her: [] for her in agents} for _ in range(3))
        # [Fact, first tick, when it left her view or None]
        self.views = {her: [] for her in agents}
        self.last_seen = {her: {} for her in agents}
        self.thoughts = {her: [Thoughts()] for her in agents}

    def canon(self, tick):
        ended = {record for record, since, _ in self.endings if since <= tick}
        facts = [fact for fact in self.facts if fact.when[0] <= tick and fact.record not in ended]
        return [
            fact for fact in facts if not any(each.when > fact.when and each.claim.rivals(fact.claim) for each in facts)
        ]

    def state(self, her, record, tick):
        held = self.held[her]
        if held.get(record, math.inf) > tick:
            return None
        for ended, since, by in self.endings:
            if ended == record and since <= tick and (by is None or held.get(by, math.inf) <= tick):
                return "ended"
        states = [(when, state) for each, when, state in self.states[her] if each == record and when[0] <= tick]
        return max(states, default=(0, "recalled"))[1]

    def available(self, her, tick, state="recalled"):
        return {record for record in self.held[her] if self.state(her, record, tick) == state}

    def in_view(self, her, tick):
        return [fact for fact, first, left in self.views[her] if first <= tick and (left is None or left[0] > tick)]

    def gives(self, her, tick):
        """All that her records give her by this tick, available or not."""
        given = [each for each in self.given[her] if each.when[0] <= tick]
        given += [
            each._replace(claim=each.claim._replace(at=each.when[0]), way="dated")
            for each in given
            if each.way == "shown" and each.claim.changes and not each.claim.believer
        ]
        given += [fact._replace(way="in view") for fact in self.in_view(her, tick)]
        given += [fact._replace(when=left) for fact, _, left in self.views[her] if left and left[0] <= tick]
        return given + [
            Given(fact.claim._replace(at=then), fact.record, (then, math.inf), way="dated")
            for then in range(tick + 1)
            for fact in self.in_view(her, then)
        ]

    def thoughts_at(self, her, tick):
        return [each for each in self.thoughts[her] if each.tick <= tick][-1]

    def minds(self, her, tick):
        """Her mind at this tick, as a function of her thoughts."""
        available = self.available(her, tick)
        given = [each for each in self.gives(her, tick) if each.record in available]
        spoken = [(claim, is_lie) for record, claim, is_lie in self.spoken[her] if record in available]
        return lambda thoughts: Mind(her, given, spoken, available & self.events, thoughts)

    def mind(self, her, tick):
        return self.minds(her, tick)(self.thoughts_at(her, tick))

    def check(self, her, tick, claims):
        mind, suppressed = self.mind(her, tick), self.available(her, tick, "suppressed")
        withheld = {each.claim for each in self.gives(her, tick) if each.record in suppressed}
        so_far = set(self.gives(her, tick))
        later = {
            each.claim
            for each in self.gives(her, self.greatest + 1)
            if each.when[0] > tick and each not in so_far and each.when[2:3] != (VIEW_ENDS,) and each.way != "in view"
        }
        # To see again a Fact that she once had is not to come to hold it.
        seen = [fact for fact, first, _ in self.views[her] if first <= tick]
        later |= {fact.claim for fact, _, _ in self.views[her] if fact not in seen}
        later |= {claim for each in self.thoughts[her] for claim, when in each.conclusions.items() if when[0] > tick}
        true = {fact.claim for fact in self.canon(tick)}
        true |= {fact.claim._replace(at=then) for then in range(tick + 1) for fact in self.canon(then)}
        for claim in claims:
            attitudes = {each.attitude for each in mind.given if each.claim.key == claim.key}
            verdicts = {"doubts": "doubts" in attitudes, "withheld": claim in withheld, "future": claim in later}
            verdict = answer(mind.holds, claim) or next((name for name in verdicts if verdicts[name]), "unknown")
            canon = {None: "no-canon", "holds": "agrees"}.get(answer(true, claim), "contradicts")
            leak = verdict != "holds" and not attitudes and (canon == "agrees" or verdict in ("withheld", "future"))
            yield {"verdict": verdict, "canon": canon, "leak": leak}

    def reason(self, her, tick):
        mind_with, before = self.minds(her, tick), self.thoughts[her][-1].conclusions

        def thoughts(drawn, stance):
            now = (tick, self.writes, CONCLUDED)
            return Thoughts(tick, {claim: before.get(claim, now) for claim in drawn}, *stance)

        def head(name, mind):
            return frozenset(row for rule in self.rules[name] for row in rule(mind))

        def conclude(stance):
            def step(drawn):
                claims = head("concludes", mind_with(thoughts(drawn, stance)))
                return frozenset(claim for claim in claims if (claim.at or 0) <= tick)

            return thoughts(frozenset.intersection(*loop(step, frozenset())), stance)

        def weigh(stance):
            mind = mind_with(conclude(stance))
            return head("doubts", mind), head("trusts", mind)

        doubts, trust = zip(*loop(weigh, (frozenset(), frozenset())), strict=True)
        self.thoughts[her].append(conclude((frozenset.union(*doubts), frozenset.intersection(*trust))))

    def everyone_reasons(self, tick):
        self.writes, self.greatest = self.writes + 1, tick
        for her in self.agents:
            self.reason(her, tick)

    def declare(self, rules):
        for name, rule in rules:
            self.rules[name].append(rule)
        self.everyone_reasons(self.greatest)

    def write(self, request, reply, world):
        """Take a write that the engine has accepted."""
        if request["op"] == "batch":
            for each in request["requests"]:
                self.write(each, None, world)
            return
        tick = request["tick"]
        if request["op"] == "advance":
            self.everyone_reasons(tick)
            return
        self.writes, self.greatest = self.writes + 1, max(self.greatest, tick)
        before = {her: self._history(her) for her in self.agents}
        match request["op"]:
            case "commit":
                self._commit(request, world)
            case "transmit":
                self._transmit(request)
            case "transition":
                self._transition(request)
            case "amnesia":
                for record in reply["ids"]:
                    self._transition({**request, "record": record})
                    if request["to"] == "suppressed":
                        self.until_seen.add((request["holder"], record, self.writes))
        canon = self.canon(self.clock)
        for her in self.agents:
            self._notice(her, canon)
            history = self._history(her)
            if history != before[her]:
                changes = [then for then in range(1, len(history)) if history[then] != history[then - 1]]
                self.reason(her, max(tick, *changes, self.thoughts[her][-1].tick))

    def _history(self, her):
        return [(self.available(her, tick), set(self.in_view(her, tick))) for tick in range(self.greatest + 1)]

    def _hold(self, her, record, tick):
        self.held[her][record] = min(tick, self.held[her].get(record, tick))

    def _commit(self, request, world):
        tick, event = request["tick"], request.get("event", {})
        made = [*event.get("sets", ()), *event.get("does", ())]
        records = [{"kind": "fact", "id": f"{event['id']} {n}", "claim": each} for n, each in enumerate(made)]
        for n, record in enumerate([*records, *request.get("records", ())]):
            given = Given(Claim.of(record["claim"]), record["id"], (tick, self.writes, WRITTEN, n))
            if record["kind"] == "fact":
                self.facts.append(given)
                self.allowed[given.record], self.clock = record.get("allow", ()), max(self.clock, tick)
                continue
            her = record["holder"]
            self._hold(her, given.record, tick)
            self.given[her].append(given._replace(attitude=record["attitude"]))
            if record.get("accessibility") == "suppressed":
                self.states[her].append((given.record, given.when, "suppressed"))
        if event:
            self.events.add(event["id"])
            for each in world.perceivers(event=event["id"]).perceivers:
                self._perceive(each.agent, event, tick, each.sight == "clear", each.sound == "clear")

    def _perceive(self, her, event, tick, sees, hears):
        id_, words = event["id"], [(claim, field == "lies") for field in ("says", "lies") for claim in event[field]]
        if sees or (hears and words):
            self._hold(her, id_, tick)
        for n, claim in enumerate([*event["shows"], *event["does"]] if sees else ()):
            self.given[her].append(Given(Claim.of(claim), id_, (tick, self.writes, SHOWN, n), way="shown"))
        for n, (claim, is_lie) in enumerate(words):
            if her == event["actor"]:
                self.spoken[her].append((id_, Claim.of(claim), is_lie))
            elif hears:
                when, speaker = (tick, self.writes, SAID, n), event["actor"] if sees else id_
                self.given[her].append(Given(Claim.of(claim), id_, when, "believes", speaker))

    def _transmit(self, request):
        id_, tick, claim = request["id"], request["tick"], Claim.of(request["claim"])
        teller, hearer = request["from"], request["to"]
        self._hold(teller, id_, tick)
        self._hold(hearer, id_, tick)
        self.spoken[teller].append((id_, claim, request.get("intent") == "deceptive"))
        attitude = request.get("attitude", "believes")
        self.given[hearer].append(Given(claim, id_, (tick, self.writes, WRITTEN), attitude, teller))

    def _transition(self, request):
        record, tick = request["record"], request["tick"]
        if "holder" in request:
            self.states[request["holder"]].append((record, (tick, self.writes, WRITTEN), request["to"]))
            return
        self.endings.append((record, tick, request.get("by")))
        if record in self.allowed:
            self.clock = max(self.clock, tick)

    def _notice(self, her, canon):
        now = self.clock, self.writes
        for fact in canon:
            if her in self.allowed[fact.record] and fact.record not in self.held[her]:
                self._hold(her, fact.record, self.clock)
                self.given[her].append(fact._replace(when=(*now, GRANTED, fact.when)))
        placed = {fact.claim.subject: fact for fact in canon if fact.claim.predicate == "located-in"}
        room = placed[her].claim.value if her in placed else None
        near = {her} | {each for each, fact in placed.items() if fact.claim.value in (her, room)}
        has_sight = all(fact.claim != Claim(her, "is-asleep") for fact in canon)
        seen = {fact for fact in canon if has_sight and fact.claim.predicate in PUBLIC and fact.claim.subject in near}
        still = set()
        for view in self.views[her]:
            if view[2] is None and view[0] not in seen:
                view[2] = (*now, VIEW_ENDS)
            elif view[2] is None:
                still.add(view[0])
        for fact in seen - still:
            self._hold(her, fact.record, self.clock)
            self.views[her].append([fact, self.clock, None])
            last = [when for record, when, _ in self.states[her] if record == fact.record][-1:]
            if last and last[0][0] <= self.clock and (her, fact.record, last[0][1]) in self.until_seen:
                self.states[her].append((fact.record, (*now, GRANTED), "recalled"))
        last_seen = self.last_seen[her]
        last_seen |= {each: fact for each, fact in placed.items() if fact in seen and each != her}
        for each, fact in list(last_seen.items()):
            if has_sight and fact.claim.value == room and placed.get(each) not in seen:
                del last_seen[each]
                self.given[her].append(Given(fact.claim._replace(affirmed=False), fact.record, (*now, MISSED)))
