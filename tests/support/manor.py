"""A small source with one of most things, and patches to it."""

from omnia import World

SECRET = "xyzzy"
MANOR = f"""\
@prefix : <https://example.org/manor#> . @prefix o: <urn:omnia:> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
: a o:World ; o:timescale "minute" ; o:opens 1 ; o:premise "A night at the manor." ; o:rules '''
    released(:shame, L) :- listening(_, L), handles(L, :coin).
    o:concludes(A, ( W :is-rich )) :- o:holds(A, ( :gem o:located-in W )), W != :study.
    o:doubts(A, W, C) :- o:heard(A, W, C), o:holds(A, ( W :is-spy )).
''' .
:hall a o:Place ; rdfs:label "the hall" .
:study a o:Place ; rdfs:label "the study" .
:attic a o:Place ; rdfs:label "the attic" .
:vault a o:Place ; rdfs:label "the vault" .
:door a o:Portal ; rdfs:label "the door" ; o:from :hall ; o:to :study ; o:sound 1 ; o:sight 1 .
:stairs a o:Portal ; rdfs:label "the stairs" ; o:from :hall ; o:to :attic ; o:sound 0 ; o:sight 1 .
:ann a o:Agent ; rdfs:label "Ann" ; o:located-in :hall .
:bob a o:Agent ; rdfs:label "Bob" ; o:persona "You are teh butler." ; o:located-in :hall .
:cy a o:Agent ; rdfs:label "Cy" ; o:located-in :study .
:dee a o:Agent ; rdfs:label "Deirdre" ; o:stranger "a tall woman" ; o:located-in :study .
:coin a o:Thing ; rdfs:label "a coin" ; o:located-in :hall .
:gem a o:Thing ; rdfs:label "a gem" ; o:located-in :study .
:urn a o:Thing ; rdfs:label "an urn" ; o:located-in :vault .
:note a o:Thing ; rdfs:label "a note" ; o:document true ; o:located-in :attic .
:is-spy a o:Predicate ; o:takes o:Nothing ; rdfs:label "is a spy" .
:is-rich a o:Predicate ; o:takes o:Nothing ; rdfs:label "is rich" .
:password a o:Predicate ; o:takes o:Value .
:shame a o:Guard ; o:holder :bob ; o:keeps ( :bob :is-spy ) .
:spying a o:Holding ; o:holder :bob ; o:claim ( :bob :is-spy ) .
:hunch a o:Holding ; o:holder :ann ; o:claim ( :cy :is-spy ) .
:word a o:Fact ; o:claim ( :vault :password "{SECRET}" ) ; o:allow :dee .
[] a o:Holding ; o:holder :ann ; o:text "You grew up by teh sea, far from here." .
:entry a o:Telling ; o:tick 1 ; o:from :cy ; o:to :note ; o:text "Meet me at midnihgt." .
:chime a o:Event ; o:tick 3 ; o:at :hall ; rdfs:label "A clock chimse." .
:dawn a o:Event ; o:tick 60 ; o:at :hall ; rdfs:label "Day breaks." .
:gasp a o:Event ; o:tick 1 ; o:when "canon(:coin, o:located-in, :ann)" ; o:at :hall ; rdfs:label "Someone gaps." .
:over a o:Ending ; o:when "canon(:urn, o:located-in, :ann)" ; rdfs:label "The end" .
"""


def patched(*edits, text=MANOR):
    """Each edit is a pair to replace, or a text to add."""
    for edit in edits:
        assert isinstance(edit, str) or edit[0] in text, edit
        text = f"{text}{edit}\n" if isinstance(edit, str) else text.replace(*edit)
    return text


def source(folder, *edits, name="manor.ttl"):
    (folder / name).write_text(patched(*edits), "utf-8")
    return folder / name


def renaming(old, new):
    ends = [end for end in " ,)" if f":{old}{end}" in MANOR]
    return [*((f":{old}{end}", f":{new}{end}") for end in ends), f":{new} o:was :{old} ."]


def known(path):
    """Each agent and record that she has."""
    with World.open(path) as world:
        rows = world.query(goal="may_know(A, R), triple(A, rdf:type, o:Agent)").rows
    return {(row["A"], row["R"]) for row in rows}
