"""Why a Fact was or was not granted to an agent, or in her view: grants.dl and views.dl, asked again."""

from dataclasses import replace
from typing import cast

from omnia.author.why.case import Case, listed
from omnia.author.why.conditions import Conditions
from omnia.author.why.perception import blocked, whereabouts
from omnia.author.why.proofs import Derivation
from omnia.author.why.replies import Step
from omnia.datalog.program import own
from omnia.datalog.proof_search import Attempt, Search, atom_of
from omnia.datalog.syntax import Atom, Rule, Var
from omnia.graph.versions import Version
from omnia.graph.vocabulary import O
from omnia.knowledge.claims import Claim
from omnia.knowledge.core import own_rules
from omnia.values import Name, Truth, Value


def granted(case: Case, agent: Value, fact: Value, notice: Name) -> list[Step]:
    tick, version = case.tick_of(notice), case.version_of(notice)
    rules, who = case.rules_at(tick, version), case.name(agent)
    for _, audience in rules.rows("audience", fact, None):
        if covering := rules.derive("covers", audience, agent):
            attempt = rules.derive("audience", fact, audience)
            steps = [case.step(True, _audience(case, fact, audience), attempt, fact)]
            if covering.premise("standing"):
                membership = rules.rows("standing", None, agent, O.member_of, audience, Truth.TRUE)[0][0]
                steps.append(case.step(True, f"{who} was a member of {case.name(audience)}", covering, membership))
            return steps
    entitlement = _entitlement(case, agent, fact, tick, version)
    return entitlement if entitlement and entitlement[0].holds else [case.not_retraced(True)]


def _audience(case: Case, fact: Value, audience: Value) -> str:
    if audience in case.values(fact, O.allow):
        return f"it allows {'everyone' if audience == O.world else case.name(audience)}"
    if case.link(fact, O.visibility) == O.Own:
        return f"its visibility is own, and it is about {case.name(audience)}"
    return "it is public and about the world, so it is for everyone"


def _entitlement(case: Case, agent: Value, fact: Value, tick: int, version: Version | None) -> list[Step]:
    with case.visiting(version or case.version):
        compiled = own_rules.compiled(case.session)
    if not compiled.program.defines(own("entitled")):
        return []
    conditions = Conditions(case.session, compiled.conditions)
    search = case.own_rules_at(compiled.program, tick, version, conditions)
    holds, derivation = bool(search.rows(own("entitled"), agent, fact)), Derivation(case, search, None, conditions)
    proof = derivation.prove(atom_of(own("entitled"), (agent, fact)), holds)
    if not holds:
        tries = [each for each in proof.premises if each.rule and _concerns(search, each.rule, fact)]
        if not tries:
            return []
        proof = tries[0] if len(tries) == 1 else replace(proof, premises=tries)
    text = f"the world's own rules {'entitled' if holds else 'do not entitle'} {case.name(agent)} to it"
    return [case.step(holds, text, proof.rule, None, derivation.premises(proof))]


def _concerns(search: Search, rule: Rule, fact: Value) -> bool:
    """Whether a rule is about Facts like this one. Why the others fail would only be noise."""
    var = rule.head.args[1]
    if not isinstance(var, Var):
        return True
    about = tuple(each for each in rule.body if isinstance(each, Atom) and each.relation == "fact" and var in each.args)
    return bool(search.solutions(about, {var: fact}))


def sighted(case: Case, agent: Value, fact: Value, notice: Name) -> list[Step]:
    rules = case.rules_at(case.tick_of(notice), case.version_of(notice))
    subject = case.claim_of(fact).subject
    if not rules.rows("visible", agent, subject, fact):
        return [case.not_retraced(True)]
    beholding = cast(Attempt, rules.derive("beholds", agent, subject))
    if subject == agent:
        return [case.step(True, f"it is public, and about {case.name(agent)}", beholding)]
    where = [whereabouts(case, rules, agent)]
    if lying := beholding.premise("lies_openly"):
        where = [*(where if lying[1] != agent else ()), whereabouts(case, rules, subject)]
    text = f"it is public, and {case.name(agent)} could see {case.name(subject)}"
    return [case.step(True, text, beholding, None, where)]


def missed(case: Case, agent: Value, fact: Value, notice: Name) -> list[Step]:
    rules = case.rules_at(case.tick_of(notice), case.version_of(notice))
    claim = case.claim_of(fact)
    return [
        case.step(True, f"{case.name(agent)} had last seen {case.quoted(claim)}", None, fact),
        whereabouts(case, rules, agent),
        whereabouts(case, rules, claim.subject, also=", out of view"),
    ]


def unmissed(case: Case, agent: Value, claim: Claim, facts: list[Name]) -> Step:
    """Why she has not missed a thing from where these Facts put it."""
    rules, who, thing = case.now, case.name(agent), case.name(claim.subject)
    seen = [fact for fact in facts if rules.rows("held_as", agent, fact, O.Sighted)]
    if not seen:
        reason = case.step(False, f"{who} has never had {case.quoted(claim._replace(affirms=True))} in view")
    elif watched := [fact for fact in seen if rules.rows("in_view", agent, fact)]:
        reason = case.step(False, "it is still there, in view", None, watched[0])
    elif not rules.rows("around", agent, claim.object):
        reason = whereabouts(case, rules, agent, holds=False, also=", and must be where it was, with sight, to miss it")
    else:
        elsewhere = case.step(False, f"{who} has seen it since, and misses it only from where it was last seen")
        reason = blocked(case, rules, agent, O.Sight) or elsewhere
    rule = case.rule("noticed", None, None, O.Missed)
    return case.step(False, f"{who} has not found {thing} gone from there", rule, None, [reason])


def unnoticed(case: Case, agent: Value, fact: Value) -> list[Step]:
    """Why she has a Fact neither by grant nor by sight: as things stand or, if it has fallen, as they first stood."""
    tick, steps = case.tick, []
    if not case.now.rows("stands_now", fact):
        tick = case.tick_of(fact)
        if not case.rules_at(tick).rows("stands_now", fact):
            text = "it was displaced or withdrawn within its own tick, and only a current Fact is granted or seen"
            return [case.step(False, text, case.rule("noticed", None, None, O.Granted))]
        steps.append(case.step(False, f"it is no longer canon, so what follows is as at tick {tick}"))
    rules = case.rules_at(tick)
    return [*steps, *_ungranted(case, rules, agent, fact, tick), *_unseen(case, rules, agent, fact)]


def unwatched(case: Case, agent: Value, fact: Value) -> list[Step]:
    """Why she does not have a current Fact in view."""
    hidden = case.step(False, "it is not public, so nobody has it in view", case.rule("visible"))
    return _unseen(case, case.now, agent, fact) or [hidden]


def _ungranted(case: Case, rules: Search, agent: Value, fact: Value, tick: int) -> list[Step]:
    who, rule = case.name(agent), case.rule("noticed", None, None, O.Granted)
    audiences = [audience for _, audience in rules.rows("audience", fact, None)]
    entitlement = _entitlement(case, agent, fact, tick, None)
    if any(step.holds for step in entitlement) or any(rules.rows("covers", each, agent) for each in audiences):
        return [_too_late(case, f"canon would now grant it to {who}")]
    audiences = [each for each in audiences if case.sort(each) in ("agent", "group")]
    if not audiences:
        public = rules.rows("public", fact)
        return entitlement if public else [case.step(False, "it is not public, and allows nobody", rule), *entitlement]
    groups = [case.name(each) for each in audiences if case.sort(each) == "group"]
    outside = f", and {who} is no member of {listed(groups, 'or')}" if groups else ""
    text = f"it is granted only to {listed(map(case.name, audiences))}{outside}"
    return [case.step(False, text, rule), *entitlement]


def _unseen(case: Case, rules: Search, agent: Value, fact: Value) -> list[Step]:
    if not rules.rows("public", fact):
        return []
    who, subject = case.name(agent), case.claim_of(fact).subject
    if rules.rows("visible", agent, subject, fact):
        return [_too_late(case, f"canon would now put it in view of {who}")]
    if hindrance := blocked(case, rules, agent, O.Sight):
        return [hindrance]
    if case.session.guises and (worn := rules.rows("wears", subject, None)):
        text = f"it is public, but {case.name(subject)} is disguised, so others see only {case.name(worn[0][1])}"
        return [case.step(False, text, case.rule("lies_openly"))]
    where = [whereabouts(case, rules, agent)]
    if case.sort(subject) not in ("place", "portal"):
        also = ""
        for located, _, _, holder in rules.rows("fact", None, subject, O.located_in, None):
            if not rules.rows("public", located):
                also = ", by a Fact that is not public"
            elif case.sort(holder) != "place":
                also = ": what is inside a thing, or carried by another, is out of view"
        where.append(whereabouts(case, rules, subject, holds=False, also=also))
    text = f"it is public, but {who} could not see {case.name(subject)}"
    return [case.step(False, text, case.rule("visible"), None, where)]


def _too_late(case: Case, text: str) -> Step:
    reason = "that rests on something written after the clock had moved on, and what was noticed is never revised"
    return case.step(False, f"{text} at that tick, but {reason}")
