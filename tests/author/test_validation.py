"""Each finding, beside the nearest world that must not have it."""

import json
import re
from pathlib import Path

import pytest

from omnia import World, bundled
from omnia.author.validation.inspection import WARNINGS
from tests.support.paths import ROOT

HEAD = """@prefix : <https://example.org/w#> . @prefix o: <urn:omnia:> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
: a o:World . :inn a o:Place . :yard a o:Place . :box a o:Thing . :bag a o:Thing .
:door a o:Portal ; o:from :inn ; o:to :yard ; o:sound 6 ; o:sight 0 .
:Person rdfs:subClassOf o:Agent . :Cook rdfs:subClassOf :Person .
:ann a :Cook ; rdfs:label "Ann" ; o:located-in :inn . :bo a o:Agent ; o:located-in :yard .
:cy a o:Agent ; rdfs:label "Will Crow" ; o:stranger "a pedlar" ; o:located-in :inn .
:is-ill a o:Predicate ; o:takes o:Nothing ; o:changes true . :took a o:Predicate ; o:takes o:Entity .
:owes a o:Predicate ; o:takes o:Value ; o:cardinality o:One .
"""
FIRST = HEAD.count("\n") + 1

ILL = "o:claim ( :bo :is-ill )"
KNOWS = f":h a o:Holding ; o:tick 2 ; o:holder :ann ; {ILL} ."
SAW = "[] a o:Holding ; o:holder :bo ; o:witnessed :e ;"
EXPECT = "[] a o:Expectation ; o:holder :ann ;"
LOUD = ':e a o:Event ; o:tick 1 ; o:at :inn ; o:speech "Oi" .'
LIKES = ":likes a o:Predicate ; o:takes o:Entity ; o:visibility o:Public ;"
AGE = ":age a o:Predicate ; o:takes o:Value ; o:visibility o:Public ;"
MASKED = (
    ":mask a o:Guise . :bo o:appears-as :mask . "
    ":e a o:Event ; o:tick 1 ; o:at :inn ; o:actor :bo ; o:does ( :bo :took :box ) ."
)
JOINS = ":mask a o:Guise . [] a o:Holding ; o:holder :ann ; o:claim ( :mask o:is-really :bo ) ."
OUTED = (
    ":e a o:Event ; o:tick 1 ; rdfs:label '{:bo} took {:box}.' . "
    "[] a o:Fact ; o:event :e ; o:claim ( :bo :took :box ) ; o:allow :bo . "
    "[] a o:Holding ; o:holder :ann ; o:witnessed :e ; o:claim ( :mask :took :box ) ."
)


def rules(text):
    guard = ":shame a o:Guard ; o:holder :ann ; o:keeps ( :ann :is-ill ) ."
    return f'{guard} : o:rules """\n' + text.replace("'", '"') + ' """ .'


def lie(tick, claim, more="", teller="bo"):
    told = f"o:tick {tick} ; o:from :{teller} ; o:to :ann ; o:intent o:Deceptive"
    return f"[] a o:Telling ; {told} ; o:claim {claim} {more} ."


TOOK = "( :bo :took :box )"
# Ann draws it at tick 2, and it goes at tick 4 with the word that it rests on.
DRAWS = (
    f': o:rules "o:concludes(A, {TOOK}) :- o:holds(A, ( :bo :is-ill ))." . {KNOWS} '
    "[] a o:Transition ; o:tick 4 ; o:record :h ; o:to o:Forgotten ."
)
# She doubts Bo from tick 3, when she hears from Cy.
WARY = (
    ': o:rules "o:doubts(A, :bo, C) :- o:heard(A, :bo, C), o:heard(A, :cy, _)." . '
    f"{lie(3, '( :bo :is-ill )', '; o:text ' + repr('Psst.'), teller='cy')}"
)
SUSPECTS = lie(1, TOOK, "; o:attitude o:Suspects")
THEN = "( o:at 3 ( :cy o:located-in :inn ) )"
# She has the box in view at tick 3, at which nothing is written, and forgets it at tick 5.
FORGETS = ":f a o:Fact ; o:claim ( :box o:located-in :inn ) . [] a o:Transition ; o:tick 5 ; o:record :f ; "
FORGETS += "o:holder :ann ; o:to o:Forgotten ."


def mark(tick, state, record="h", more="; o:holder :ann"):
    return f"[] a o:Transition ; o:tick {tick} ; o:record :{record} ; o:to o:{state} {more} ."


# What is added to HEAD; and the code, the line (from 0) and words of its one finding, or None.
TABLE = [
    ("", None),
    (":h a o:Holding ; o:holder :anne ; o:text 'x' .", ("undeclared-name", 0, "Did you mean :ann?")),
    (":h a o:Holdng ; o:holder :ann ; o:text 'x' .", ("unknown-term", 0, "o:Holding")),
    (":h a o:Holding ; o:holder :box ; o:text 'x' .", ("wrong-kind", 0, "Name an agent")),
    (":f a o:Fact ; o:claim ( :bo :owes ) .", ("claim-misfit", 0, "takes an object")),
    (":ann o:located-in :yard .", ("clashing-facts", 0, "line 6")),
    (":a a o:Region ; o:parent :b . :b a o:Region ; o:parent :a .", ("place-cycle", 0, "a -> b -> a")),
    (":a a o:Event ; o:after :b . :b a o:Event ; o:after :a .", ("after-cycle", 0, ":a after :b")),
    (f"{KNOWS}\n:t a o:Telling ; o:tick 1 ; o:from :ann ; o:to :bo ; o:source :h .", ("teller-lacks-claim", 1, "at 2")),
    (f"{KNOWS}\n:t a o:Telling ; o:tick 3 ; o:from :cy ; o:to :bo ; o:source :h .", ("teller-lacks-claim", 1, "cy")),
    (': o:rules """\nproblem(X, "x") :- cannon(X, _, _).""" .', ("bad-rule", 1, "Did you mean canon?")),
    # Containers
    (":box o:located-in :bag . :bag o:located-in :inn .", None),
    (
        ":box o:located-in :bag .\n:e a o:Event ; o:tick 3 ; o:sets ( :bag o:located-in :box ) .",
        ("container-cycle", 1, "tick 3"),
    ),
    (
        ":box o:located-in :bag .\n:e a o:Event ; o:tick 3 ; "
        "o:sets ( :bag o:located-in :box ), ( :box o:located-in :inn ) .",
        None,
    ),
    (
        ":box o:located-in :bag . :f a o:Fact ; o:tick 1 ; o:claim ( :box o:located-in :inn ) .\n"
        f":g a o:Fact ; o:tick 2 ; o:claim ( :bag o:located-in :box ) . {mark(4, 'Retracted', 'f', '')}",
        ("container-cycle", 1, "tick 4, :bag is in :box is in :bag"),
    ),
    # Classes
    (
        f"{LIKES} rdfs:domain :Person, o:Entity, owl:Thing, rdfs:Resource ; rdfs:range o:Location . :ann :likes :inn .",
        None,
    ),
    (f"{LIKES} rdfs:domain :Person .\n:bo :likes :inn .", ("outside-domain", 1, ":bo is no :Person")),
    (
        f"{LIKES} rdfs:range :Cook .\n:e a o:Event ; o:at :inn ; o:says ( :ann :likes :bo ) .",
        ("outside-range", 1, ":bo is no :Cook"),
    ),
    (f"{LIKES} rdfs:range :Cook . :bo :likes :ann .", None),
    (
        f"{LIKES} rdfs:domain :Cook ; owl:inverseOf :liked . :liked a owl:ObjectProperty ; "
        "o:visibility o:Own .\n:ann :liked :bo .",
        ("outside-domain", 1, ":bo"),
    ),
    (f"{AGE} rdfs:range xsd:integer . :ann :age 4 .\n:bo :age '4' .", ("outside-range", 1, '"4" is no xsd:integer')),
    # Perception
    (f"{LOUD} {SAW} {ILL} .", None),
    (f"{LOUD} :door o:is-open false .\n{SAW} {ILL} .", ("unperceived-witness", 1, ":bo neither saw nor heard")),
    (
        ":e a o:Event ; o:at :yard . :door o:is-open false . :deaf a o:Predicate ; o:takes o:Nothing ; "
        "o:blocks o:Sound ; o:visibility o:Own . :bo :deaf true .",
        None,
    ),
    (":e a o:Event ; o:at :yard . :door o:is-open false . :bo o:is-asleep true .", ("unperceived-event", 0, ":e")),
    (":attic a o:Place .", ("unreached-place", 0, ":attic")),
    (":town a o:Place . :inn o:parent :town . :hearth a o:Poi ; o:parent :inn .", None),
    # Secrets and texts
    (":bo :is-ill true .", ("unlearnable-secret", 0, "bo is ill")),
    (f":f a o:Fact ; {ILL} ; o:classification 'narrator' .", None),
    (f":bo :is-ill true . {KNOWS}", None),
    (":f a o:Fact ; o:text 'Lore.' ; o:allow :bo .", None),
    (":g a o:Guard ; o:holder :bo ; o:keeps ( :bo o:is-called 'Boaz' ) .", ("unborne-name", 0, '"Boaz"')),
    (":g a o:Guard ; o:holder :bo ; o:keeps ( :bo o:is-called 'Boaz' ) . :bo o:is-called 'Boaz' .", None),
    (":h a o:Holding ; o:holder :ann ; o:text 'It was Crow.' .", ("spelt-out-name", 0, "{:cy}")),
    (":h a o:Holding ; o:holder :ann ; o:text 'It was Will.' .", ("spelt-out-name", 0, '"Will"')),
    (":cy o:is-called 'Mr Ash' .\n:e a o:Event ; rdfs:label 'Ash bows.' .", ("spelt-out-name", 1, '"Ash"')),
    (":h a o:Holding ; o:holder :ann ; o:text '{bo} and {{:cy} {x}' .", ("broken-mention", 0, "Write {:bo}.")),
    (":h a o:Holding ; o:holder :ann ; o:text '{:bo left {:ann}.' .", ("broken-mention", 0, "Write {:bo}.")),
    (":p a o:Predicate ; o:takes o:Value ; o:reads '{s} has {object}.' .", ("broken-mention", 0, "{object}")),
    (':coat a o:Thing ; rdfs:label "Will Crow\'s coat" .', ("spelt-out-name", 0, "Will Crow")),
    (":h a o:Holding ; o:holder :ann ; o:text '{:cy} will crow. Crowds, Willow.' .", None),
    (":e a o:Event ; o:at :inn ; o:speech 'I am Will Crow.' ; o:says ( :cy o:is-called 'Will Crow' ) .", None),
    (f":e a o:Event ; rdfs:label 'Ann laughs.' .\n{SAW} {ILL} .", ("label-tells-more", 1, "names :ann")),
    (f":e a o:Event ; rdfs:label '{{:ann}} and {{:cy}}.' . {SAW} o:claim ( :ann :took :cy ) .", None),
    (f":e a o:Event ; rdfs:label '{{:ann}} laughs.' . {SAW} o:text 'Ann laughed.' .", None),
    (
        f":e a o:Event ; rdfs:label 'The bag is in the box.' ; o:sets ( :bag o:located-in :box ) .\n{SAW} {ILL} .",
        ("label-tells-more", 1, "bag is in box"),
    ),
    (
        f":e a o:Event ; o:at :inn ; rdfs:label 'A bag owes 3.' ; o:shows ( :bag :owes 3 ) .\n{SAW} {ILL} .",
        ("label-tells-more", 1, "owes 3"),
    ),
    (
        ":e a o:Event ; o:at :inn ; rdfs:label 'A bag owes 3.' ; o:shows ( :bag :owes 3 ) . "
        f"{SAW} o:claim ( :bag :owes 3 ) .",
        None,
    ),
    # Order
    (
        f"{KNOWS}\n:i a o:Holding ; o:tick 2 ; o:holder :ann ; o:claim ( o:not ( :bo :is-ill ) ) .",
        ("ambiguous-order", 1, "o:after :h"),
    ),
    (f"{KNOWS} :i a o:Holding ; o:tick 2 ; o:after :h ; o:holder :ann ; o:claim ( o:not ( :bo :is-ill ) ) .", None),
    (
        ":a a o:Event ; o:tick 1 ; o:sets ( :box o:located-in :inn ) .\n:b a o:Event ; o:tick 1 ; "
        "o:sets ( :box o:located-in :yard ) .",
        ("ambiguous-order", 1, ":box o:located-in"),
    ),
    (
        ":a a o:Event ; o:tick 1 ; o:sets ( :box o:located-in :inn ) . :z a o:Fact ; o:event :a ; "
        "o:claim ( :bo :is-ill ) ; o:allow :ann ."
        ":b a o:Holding ; o:tick 1 ; o:holder :ann ; o:claim ( :box o:located-in :yard ) ; o:attitude o:Doubts ."
        ":c a o:Event ; o:tick 2 ; o:sets ( :ann o:located-in :yard ) ."
        ":d a o:Holding ; o:tick 2 ; o:holder :ann ; o:claim ( :box o:located-in :yard ) .",
        None,
    ),
    (f"{LOUD}\n:f a o:Event ; o:tick 1 ; o:sets ( o:not ( :door o:is-open ) ) .", ("ambiguous-order", 1, ":door")),
    (f"{LOUD}\n:f a o:Event ; o:tick 1 ; o:sets ( :cy o:is-asleep ) .", ("ambiguous-order", 1, ":cy")),
    (f"{LOUD}\n:f a o:Event ; o:tick 1 ; o:sets ( :bo o:located-in :inn ) .", ("ambiguous-order", 1, ":bo")),
    (f"{LOUD} :nook a o:Poi ; o:parent :inn . :f a o:Event ; o:tick 1 ; o:sets ( :cy o:located-in :nook ) .", None),
    (f"{KNOWS} {mark(3, 'Forgotten')} {mark(3, 'Recalled')}", ("ambiguous-order", 0, "both turn on :h")),
    (
        f"{KNOWS} :a a o:Telling ; o:tick 3 ; o:from :ann ; o:to :bo ; o:source :h . {mark(3, 'Forgotten')}",
        ("ambiguous-order", 0, ":a and"),
    ),
    # Expectations
    (f"{KNOWS} {EXPECT} o:never ( :bo :is-ill ) ; o:until 1 . {EXPECT} o:ever ( :bo :is-ill ) .", None),
    (f"{KNOWS}\n{EXPECT} o:never ( :bo :is-ill ) .", ("failed-expectation", 1, "at tick 2: :ann has it (:h, tick 2)")),
    (f"{KNOWS}\n{EXPECT} o:never ( :bo :is-ill ) ; o:since 50 .", ("failed-expectation", 1, "at tick 50")),
    (f"{KNOWS}\n{EXPECT} o:ever ( :bo :is-ill ) ; o:until 1 .", ("failed-expectation", 1, "up to 1, but never does")),
    (
        f"{KNOWS} {mark(5, 'Suppressed')}\n{EXPECT} o:always ( :bo :is-ill ) ; o:since 2 .",
        ("failed-expectation", 1, "tick 5 the verdict is withheld"),
    ),
    (
        f"{KNOWS} :g a o:Holding ; o:tick 7 ; o:holder :cy ; o:text 'x' . :f a o:Fact ; o:text 'y' ; "
        "o:allow :club . :club a o:Group ."
        f":j a o:Fact ; o:tick 9 ; o:claim ( :ann o:member-of :club ) . {mark(3, 'Superseded', more='; o:by :f')}\n"
        f"{EXPECT} o:always ( :bo :is-ill ) ; o:since 2 .",
        ("failed-expectation", 1, "at tick 9"),
    ),
    (
        ":t a o:Telling ; o:tick 4 ; o:from :ann ; o:to :cy ; o:intent o:Deceptive ; "
        f"{ILL} .\n{EXPECT} o:never ( :cy o:believes ( :bo :is-ill ) ) .",
        ("failed-expectation", 1, "at tick 4"),
    ),
    (
        f":h a o:Holding ; o:tick 2 ; o:holder :ann ; o:text 'Rum.' .\n{EXPECT} o:never-reads 'rum', 'crow' .",
        ("failed-expectation", 1, "tick 2 in :h"),
    ),
    (
        ":e a o:Event ; o:tick 1 ; rdfs:label 'Rum.' . :h a o:Holding ; o:holder :ann ; o:witnessed :e ; "
        f"{ILL} ; o:accessibility o:Suppressed ."
        f"{mark(6, 'Recalled')}\n{EXPECT} o:never-reads 'rum' .",
        ("failed-expectation", 1, "tick 6 in :e"),
    ),
    (
        ":h a o:Holding ; o:tick 3 ; o:holder :ann ; o:claim ( :cy o:is-called 'Crow' ) ; "
        f"o:text 'A name.' .\n{EXPECT} o:never-reads 'Crow' .",
        ("failed-expectation", 1, "at tick 3"),
    ),
    (
        ":h a o:Holding ; o:tick 3 ; o:holder :ann ; o:claim ( :cy o:is-called 'Crow' ) ; "
        "o:text 'A name.' ; o:accessibility o:Suppressed ."
        f"{mark(8, 'Recalled')}\n{EXPECT} o:never-reads 'Crow' .",
        ("failed-expectation", 1, "at tick 8"),
    ),
    # What is done in a guise is learnt as the guise's, and counts as the wearer's from the tick of the unmasking
    (MASKED, None),
    (MASKED.replace(":bo :took :box", ":ann :took :bo"), None),
    (MASKED.replace(":bo :took :box", ":bo :took :bo"), None),
    (f"{MASKED.replace('o:does', 'o:shows')} :bo :took :box .", None),
    (f"{MASKED} :bo :took :bag . [] a o:Holding ; o:holder :ann ; o:claim ( :mask :took :bag ) .", None),
    (f"{MASKED} :cy :took :bo . [] a o:Holding ; o:holder :ann ; o:claim ( :cy :took :mask ) .", None),
    (f"{MASKED}\n:bo :took :bag .", ("unlearnable-secret", 1, "bo took bag")),
    (
        f"{MASKED} [] a o:Fact ; o:tick 2 ; o:claim ( :bo o:located-in :bag ) ; o:visibility o:Private ; "
        "o:classification 'narrator' .",
        None,
    ),
    (f"{JOINS} :bo :took :box . [] a o:Holding ; o:holder :ann ; o:claim ( :mask :took :box ) .", None),
    (f"{JOINS} {OUTED}", None),
    (f"{JOINS.replace(':ann', ':cy')} {OUTED}", ("label-tells-more", 0, "bo took box")),
    # Slips in rules
    (rules("released(:sham, L) :- listening(_, L)."), ("undeclared-name", 1, "Did you mean :shame?")),
    (rules("released(:shame, L) :-\n listening(_, L),\n handles(L, :bax)."), ("undeclared-name", 3, "mean :box?")),
    (rules("routine(:bo, :yrad)."), ("undeclared-name", 1, "Did you mean :yard?")),
    (rules("uncut(A) :- believes(A, _, _, _), A != :anne."), ("undeclared-name", 1, "Did you mean :ann?")),
    (rules("goal(:bo, 'Find {:anne}.')."), ("undeclared-name", 1, "Did you mean :ann?")),
    (rules("uncut(A) :- canon(A, o:located-in, :yrad)."), ("undeclared-name", 1, "Did you mean :yard?")),
    (rules("friend(:anne). uncut(A) :- friend(A)."), ("loose-name", 1, "Did you mean :ann?")),
    (rules("n(N) :- N = count : { triple(X, _, _), X = :anne }."), ("loose-name", 1, "Did you mean :ann?")),
    (rules("routine(:bo, :box)."), ("wrong-kind", 1, ":box is a thing, but argument 2 of routine is a place")),
    (rules("routine(:bo, 'yard')."), ("wrong-kind", 1, "Did you mean :yard?")),
    (rules("released(L, :bo) :- listening(_, L)."), ("wrong-kind", 1, "argument 1 of released is a guard")),
    (rules("uncut(:bo) :- hour('5')."), ("wrong-kind", 1, "plain number")),
    (rules("uncut(A) :- canon(A, :owes, :box)."), ("claim-misfit", 1, '"box"')),
    (rules("uncut(A) :- sets(A, _, :took, 'box')."), ("claim-misfit", 1, "Did you mean :box?")),
    (rules("uncut(A) :- canon(A, :is-ill, false)."), ("claim-misfit", 1, "takes nothing")),
    (rules("relased(:shame, :bo)."), ("unasked-head", 1, "Did you mean released?")),
    (rules("gaol(:bo, 'Run.')."), ("unasked-head", 1, "Did you mean goal?")),
    (rules("routine(:bo, :yard, 9)."), ("bad-rule", 1, "with 2 arguments")),
    (rules("related(:ann, :bo). route(:inn, :yard). cook(A) :- triple(A, rdf:type, :Cook)."), None),
    (rules("goals(:bo, 'Run.'). goal(A, T) :- goals(A, T). hour(:ann). uncut(A) :- hour(A)."), None),
    (rules("permitted(A, :door, o:is-open) :- handles(A, :door), not canon(o:world, :owes, 3)."), None),
    ("<https://example.org/w/di> a o:Agent .", ("two-namespaces", 0, "not di")),
    ("<http://example.org/w#di> a o:Agent .", ("two-namespaces", 0, "not di")),
    ("<https://example.org/other#di> a o:Agent .", None),
    (":Feast a owl:Class . :yule a :Feast .\n:ann :took :yule .", ("no-kind", 1, ":Feast rdfs:subClassOf")),
    (":Feast a owl:Class . :yule a :Feast ; o:located-in :inn .", ("undeclared-name", 0, "of no kind")),
    (f"{LIKES} rdfs:range :Soul . :Soul owl:equivalentClass o:Agent . :ann :likes :bo .", None),
    (
        f"{MASKED}\n:h a o:Holding ; o:tick 5 ; o:holder :ann ; o:claim ( :mask o:is-really :bo ) ."
        f"\n{EXPECT} o:never ( :bo :took :box ) .",
        ("failed-expectation", 2, "tick 5"),
    ),
    # Rules of mind, and claims in rules
    (rules("o:trusts(A, B) :- o:heard(A, B, _),\n canon(B, :took, _)."), ("reads-beyond-mind", 2, "canon(B")),
    (rules(f"concludes(A, {TOOK}) :- o:holds(A, ( :bo :is-ill ))."), ("unasked-head", 1, "mean o:concludes?")),
    (rules("doubt(A, B, C) :- o:heard(A, B, C)."), ("unasked-head", 1, "mean o:doubts?")),
    (rules("o:doubts(A, B, C) :- o:heard(A, B, C), o:is_a(A, :Cook)."), None),
    (rules("o:trusts(A, C) :- o:heard(A, _, C)."), ("wrong-kind", 1, "C is a claim")),
    (rules(f"o:trusts(A, {TOOK}) :- o:heard(A, _, _)."), ("wrong-kind", 1, "what is in brackets is a claim")),
    (rules("uncut(A) :- o:holds(A, :shame)."), ("bad-rule", 1, "in brackets")),
    (rules("uncut(A) :- o:holds(A, _), o:said(_, ( o:at A ( _ :is-ill ) ))."), ("wrong-kind", 1, "a date is a number")),
    (rules("uncut(A) :- o:is_true(( _ :owes A ))."), ("wrong-kind", 1, "A is a value")),
    (rules("uncut(A) :- o:is_a(A, :bo)."), ("wrong-kind", 1, "Name a class")),
    (rules("uncut(A) :- o:is_a(A, :Cok)."), ("undeclared-name", 1, "Did you mean :Cook?")),
    (":Maid rdfs:subClassOf :Person . " + rules("uncut(A) :- o:is_a(A, :Maid)."), ("empty-class", 1, ":Maid")),
    (rules("uncut(A) :- o:is_a(A, :Person), not o:is_a(A, o:Guise), o:is_a(_, o:Location)."), None),
    (rules("uncut(A) :- o:refutes(A, ( :bo :is-ill ))."), ("claim-misfit", 1, "Date it")),
    (rules(f"uncut(A) :- o:refutes(A, {THEN}), o:refutes(A, {TOOK}), o:holds(A, ( :bo o:believes {THEN} ))."), None),
    (rules("uncut(:bo) :- o:happened(:finale)."), ("loose-name", 1, ":finale")),
    # What is concluded, doubted, dated or hidden
    (f"{DRAWS} :bo :took :box .", None),
    (f":bo :is-ill true . {lie(1, '( o:at 1 ( :bo :is-ill ) )')}", ("unlearnable-secret", 0, "bo is ill")),
    (":e a o:Event ; o:at :inn ; o:covert true .", None),
    (":e a o:Event ; o:at :yard ; o:unnoticed-by :bo . :door o:is-open false .", None),
    (f"{DRAWS}\n{EXPECT} o:never {TOOK} .", ("failed-expectation", 1, "then :ann worked it out")),
    (f"{DRAWS}\n{EXPECT} o:always {TOOK} ; o:since 2 .", ("failed-expectation", 1, "at tick 4")),
    (
        f"{WARY} {lie(1, TOOK)}\n{EXPECT} o:always {TOOK} ; o:since 1 .",
        ("failed-expectation", 1, "3 the verdict is doubts"),
    ),
    (f"{FORGETS}\n{EXPECT} o:never ( o:at 3 ( :box o:located-in :inn ) ) .", ("failed-expectation", 1, "at tick 3")),
    (f"{lie(4, '( o:at 3 ( :bo :is-ill ) )')} {EXPECT} o:never ( :bo :is-ill ) .", None),
    (
        f"{WARY} {lie(1, '( :cy o:is-called 7 )')}\n{EXPECT} o:never-reads 'pedlar' ; o:since 1 .",
        ("failed-expectation", 1, "at tick 3"),
    ),
    (
        f"{WARY.replace('[]', ':t')} {lie(1, TOOK)} {mark(5, 'Forgotten', 't')}\n{EXPECT} o:never {TOOK} ; o:since 3 .",
        ("failed-expectation", 1, "at tick 5"),
    ),
    # Attitudes
    (f"{KNOWS} {EXPECT} o:attitude o:Knows ; o:always ( :bo :is-ill ) ; o:since 2 .", None),
    (f"{KNOWS} {EXPECT} o:attitude o:Believes ; o:never ( :bo :is-ill ) .", None),
    (f"{EXPECT} o:attitude o:Knows ; o:ever {THEN} .", None),
    (
        f"{SUSPECTS} {EXPECT} o:attitude o:Suspects ; o:ever {TOOK} . {EXPECT} o:attitude o:Knows ; o:never {TOOK} .",
        None,
    ),
    (
        f"{SUSPECTS}\n{EXPECT} o:attitude o:Believes ; o:always {TOOK} ; o:since 1 .",
        ("failed-expectation", 1, 'always to believe "bo took box", but at tick 1 the verdict is suspects'),
    ),
    (
        f"{SUSPECTS} {lie(2, TOOK)}\n{EXPECT} o:attitude o:Believes ; o:never {TOOK} .",
        ("failed-expectation", 1, "but believes it at tick 2"),
    ),
    (f"{WARY} {lie(1, TOOK)}\n{EXPECT} o:attitude o:Doubts ; o:never {TOOK} .", ("failed-expectation", 1, "tick 3")),
    (f"{DRAWS} {EXPECT} o:attitude o:Concludes ; o:always {TOOK} ; o:since 2 ; o:until 3 .", None),
    (f"{lie(1, TOOK)}\n{EXPECT} o:attitude o:Concludes ; o:ever {TOOK} .", ("failed-expectation", 1, "to conclude")),
    (f"{EXPECT} o:attitude o:Knows ; o:never-reads 'x' .", ("invalid-field", 0, "is of a claim")),
    # What play can bring to light
    (":bo :took :box . " + rules("discoverable(A, F) :- handles(A, :bo), fact(F, :bo, :took, _)."), None),
    (
        ":bo :took :box . " + rules("discoverable(A, F) :- handles(A, X), fact(F, X, :took, _), o:is_a(X, :Cook)."),
        ("unlearnable-secret", 0, "bo took box"),
    ),
    (
        ":bo :took :box .\n:bo :took :bag . "
        + rules(
            "loot(:box). clue(X, F) :- fact(F, X, :took, T), loot(T), canon(X, o:located-in, :inn), T != :door. "
            "discoverable(A, F) :- handles(A, X), clue(X, F), o:holds(A, ( X :is-ill ))."
        ),
        ("unlearnable-secret", 1, "bo took bag"),
    ),
    (f":f a o:Fact ; o:tick 2 ; {ILL} . " + rules("discoverable(A, :f) :- handles(A, :box)."), None),
    # A world's own problems, at a tick that is not the last
    (
        ": o:rules 'problem(X, \"is out\") :- canon(X, o:located-in, :yard), X = :ann.' ."
        ":a a o:Event ; o:tick 2 ; o:sets ( :ann o:located-in :yard ) . :b a o:Event ; o:tick 4 ; "
        "o:sets ( :ann o:located-in :inn ) .",
        ("problem", -4, "at tick 2, with :ann: is out."),
    ),
    (
        ": o:rules 'problem(:ann, \"is bare\") :- not canon(:ann, :took, :bag).' ."
        f":f a o:Fact ; o:claim ( :ann :took :bag ) ; o:allow :ann . {mark(3, 'Retracted', 'f', '')}",
        ("problem", -4, "at tick 3"),
    ),
    (
        f": o:rules 'problem(A, \"knows\") :- believes(A, :bo, :is-ill, _).' . {KNOWS} {mark(3, 'Forgotten')}",
        ("problem", -4, "at tick 2"),
    ),
    (f": o:rules 'problem(:ann, \"waits\") :- now(1).' . {KNOWS}", ("problem", -4, "at tick 1")),
    (f"{DRAWS} : o:rules 'problem(C, \"is drawn\") :- o:concludes(_, C).' .", ("problem", -7, '2, with "bo took box"')),
    (
        f"{WARY} {lie(1, TOOK)} : o:rules 'problem(A, \"doubts\") :- o:doubts(A, _, _).' .",
        ("problem", -4, "at tick 3"),
    ),
    (
        f"{FORGETS} : o:rules 'problem(:ann, \"saw\") :- o:knows(:ann, ( o:at 3 ( :box o:located-in _ ) )).' .",
        ("problem", -4, "at tick 3"),
    ),
    (
        f"{FORGETS} {lie(6, '( o:at 3 ( :box o:located-in :inn ) )').replace(':ann', ':cy')} "
        f": o:rules 'problem(:ann, \"saw\") :- triple(_, o:claim, C), triple(C, o:dated, _), o:knows(:ann, C).' .",
        ("problem", -4, "at tick 3"),
    ),
]


def mismatch(more, expected, folder, engine="sql"):
    path = folder / "w.ttl"
    path.write_text(HEAD + more, "utf-8")
    found = World.validate(path, engine=engine).findings
    code, line, words = expected or ("", 0, "")
    is_right = [(each.code, each.line - FIRST) for each in found] == ([(code, line)] if expected else [])
    if is_right and all(each.remedy and words in f"{each.message} {each.remedy}" for each in found):
        return None
    return found or "nothing found"


@pytest.mark.parametrize(
    ("more", "expected"), TABLE, ids=[f"{n}-{row[1] and row[1][0]}" for n, row in enumerate(TABLE)]
)
def test_a_finding(more, expected, tmp_path):
    assert mismatch(more, expected, tmp_path) is None


@pytest.mark.parametrize("name", bundled.scenarios())
@pytest.mark.sampled
def test_the_bundled_worlds_pass_strictly(name, omnia):
    assert omnia("validate", name, "--strict").exit_code == 0


def test_every_finding_comes_in_one_run_on_either_engine(omnia):
    slips = [
        ":a a o:Holding ; o:holder :anne ; o:txt 'x' .",
        ":b a o:Telling ; o:tick 1 ; o:from :ann ; o:to :bo ; o:source :a .",
        ":c a o:Telling ; o:tick 2 ; o:from :bo ; o:to :cy ; o:source :b .",
        ":d a o:Fact ; o:claim ( :bo :took 3 ) .",
        ":attic a o:Place .",
        f"{EXPECT} o:ever ( :bo :is-ill ) .",
        ":dog a o:Agnet ; o:located-in :inn .",
    ]
    Path("w.ttl").write_text(HEAD + "\n".join(slips))
    result = omnia("validate", "w.ttl", "--json")
    reply = json.loads(result.stdout)
    assert [(each["line"] - FIRST, each["code"]) for each in reply["findings"]] == [
        (0, "undeclared-name"),
        (0, "unknown-term"),
        (3, "claim-misfit"),
        (4, "unreached-place"),
        (5, "failed-expectation"),
        (6, "unknown-term"),
    ]
    assert (result.exit_code, reply["errors"], reply["warnings"]) == (1, 5, 1)
    assert omnia("validate", "w.ttl", "--json", "--engine", "pydatalog").stdout == result.stdout


def test_exit_status(omnia):
    Path("warned.ttl").write_text(HEAD + ":attic a o:Place .")
    Path("cut.ttl").write_text(HEAD + ":attic a")
    runs = [["warned.ttl"], ["warned.ttl", "--strict"], ["cut.ttl"], ["missing.ttl"]]
    assert [omnia("validate", *args).exit_code for args in runs] == [0, 1, 1, 2]
    assert omnia("validate", "cut.ttl").stdout.startswith(f"cut.ttl:{FIRST}: error [syntax] ")


def test_a_world_file_is_validated_after_play(omnia):
    with World.build("harrow-house", "w.omnia") as world:
        world.transmit(tick=3, from_="corvin", to="imre", source="poisoning")
    (finding,) = World.validate("w.omnia").findings
    assert (finding.code, finding.file, finding.line) == ("failed-expectation", "harrow-house.ttl", 110)
    assert ":corvin saw it (:poisoning, tick 1), then :imre was told by :corvin" in finding.message


def test_init_starts_a_world_that_passes_and_overwrites_nothing(omnia):
    assert omnia("init", "my/world").exit_code == 0
    assert omnia("validate", "my/world", "--strict").exit_code == 0
    Path("my/world/rules.dl").write_text("a(1).\nproblem(X, 1) :- b(X).")
    assert omnia("init", "my/world").exit_code == 2
    assert omnia("validate", "my/world").stdout.startswith(f"{Path('my/world/rules.dl')}:2: error [bad-rule]")


def test_a_slip_is_placed_in_its_file_after_building(omnia):
    omnia("init", "w")
    Path("w/more.dl").write_text("% Who is where.\n\ndiscreet(:adda).\n")
    omnia("build", "w", "-o", "w.omnia")
    assert omnia("validate", "w").stdout.startswith(f"{Path('w/more.dl')}:3: error [undeclared-name] :adda")
    assert omnia("validate", "w.omnia").stdout.startswith("more.dl:3: error [undeclared-name] :adda")


def test_every_code_is_documented():
    page = (ROOT / "docs/reference/validation.md").read_text("utf-8")
    errors, warnings = (set(re.findall(r"`([a-z-]+)`", part)) for part in page.split("## Warnings"))
    assert set(WARNINGS) <= warnings
    assert {row[1][0] for row in TABLE if row[1]} - set(WARNINGS) <= errors


def test_why_explains_a_telling_that_cannot_be_made(omnia):
    said = ":e a o:Event ; o:at :inn ; o:says ( :bo :is-ill ) . :door o:is-open false ."
    Path("w.ttl").write_text(f"{HEAD}{said} :t a o:Telling ; o:tick 1 ; o:from :bo ; o:to :ann ; o:source :e .")
    result = omnia("why", "w.ttl", "--holder", "bo", "--record", "e")
    assert (result.exit_code, result.stderr.split(": ")[0]) == (0, f"w.ttl:{FIRST}")
    assert "closed" in result.stdout
