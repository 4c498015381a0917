"""Small recipes that use the roots of the real lock."""

import re
import uuid
from dataclasses import replace

import pytest

from rocsmith.errors import BuildError
from rocsmith.formats import elf
from rocsmith.spec.recipe import Recipe

LIBRARY = """
mkdir -p $DESTDIR/usr/lib/x86_64-linux-gnu && cd $DESTDIR/usr/lib/x86_64-linux-gnu
echo 'char *getenv(const char *); char *ask(char *name) { return getenv(name); }' |
    gcc -shared -fPIC -xc - -o libask.so
"""


def recipe(name, script, **keys):
    build = {"root": "tools", "script": script, "per_target": "target" in keys.get("files", {})}
    data = {"name": name, "version": "1", "license": "MIT", "source": {}, "build": build}
    return Recipe.model_validate(data | {"files": {"common": ["usr"]}} | keys)


def writes(name, text="x"):
    return f"mkdir -p $DESTDIR/usr/share; echo {text} >$DESTDIR/usr/share/{name}"


def stack_of(inputs, recipes):
    return replace(inputs, spec=replace(inputs.spec, recipes={part.name: part for part in recipes}))


@pytest.fixture
def build(inputs):
    def build(*recipes, targets=("gfx1102",), lock=inputs.lock):
        return replace(stack_of(inputs, recipes), lock=lock).build(targets)

    return build


@pytest.fixture
def plan(inputs):
    """Returns what `plan` says of compiling, for each build that is not cached."""

    def plan(*recipes):
        planned = stack_of(inputs, recipes).plan(["gfx1102"])
        return {(row.recipe, row.target): row.compiles for row in planned if not row.cached}

    return plan


def made(built):
    return [(build.recipe, build.target) for build in built if not build.cached]


def compiled(built):
    return [(build.recipe, build.target) for build in built if build.compiles == "yes"]


def test_what_changed_is_built_again_with_what_depends_on_it(build, inputs):
    fresh = uuid.uuid4().hex
    low, other = recipe("low", writes("low", fresh)), recipe("other", writes("other", fresh))
    script = writes("$GFX", "$(cat $REQUIRED/share/low)")
    high = recipe("high", script, requires=["low"], files={"target": ["usr/share/{gfx}"]})
    first = build(low, other, high)
    assert made(first) == [("low", None), ("other", None), ("high", None), ("high", "gfx1102")]
    assert (first[-1].folder / "target/share/gfx1102").read_text() == f"{fresh}\n"
    assert made(build(low, other, high, targets=["gfx1102", "gfx90a"])) == [("high", "gfx90a")]

    changed = recipe("low", writes("low", f"{fresh}2"))
    assert made(build(changed, other, high)) == [("low", None), ("high", None), ("high", "gfx1102")]
    again = build(low, other, high)
    assert made(again) == []
    assert [result.folder for result in again] == [result.folder for result in first]

    tools = inputs.lock.roots["tools"]
    fewer = tuple(key for key in tools.packages if not key.startswith("pigz="))
    roots = inputs.lock.roots | {"tools": tools.model_copy(update={"packages": fewer})}
    (rebuilt,) = build(other, lock=inputs.lock.model_copy(update={"roots": roots}))
    assert rebuilt.why == ("its roots have other packages",)


def test_editing_files_or_a_repair_stages_again_and_compiles_nothing(build, plan):
    script = f"{writes('$GFX', uuid.uuid4())}; {writes('extra')}; {writes('unwanted')}"
    first = recipe("one", script, files={"target": ["usr/share/{gfx}"]})
    assert plan(first) == {("one", None): "no", ("one", "gfx1102"): "yes"}
    assert compiled(build(first)) == [("one", "gfx1102")]

    omit = {"omit": ["share/unwanted"], "loses": "Nothing.", "targets": ["gfx1102"]}
    repairs = [{"cures": "crashed", "why": "It crashes.", **omit}]
    edited = recipe("one", script, files={"target": ["usr/share"]}, repairs=repairs, license="Zlib")
    assert plan(edited) == {("one", None): "no", ("one", "gfx1102"): "no"}
    built = build(edited)
    assert compiled(built) == []
    staged = built[-1].folder / "target/share"
    assert {file.name for file in staged.iterdir()} == {"gfx1102", "extra"}


def test_a_recipe_is_compiled_again_only_if_the_files_that_it_requires_differ(build, plan):
    script = writes("low", uuid.uuid4())
    high = recipe("high", writes("high", uuid.uuid4()), requires=["low"])
    build(recipe("low", script), high)

    same_files = recipe("low", f"{script} # A comment.")
    assert plan(same_files, high) == {("low", None): "yes", ("high", None): "maybe"}
    assert compiled(build(same_files, high)) == [("low", None)]
    other_files = recipe("low", f"{script}; {writes('more')}")
    assert compiled(build(other_files, high)) == [("low", None), ("high", None)]


def test_the_id_in_a_library_follows_its_files_and_those_that_it_requires(build):
    library = "lib/x86_64-linux-gnu/libask.so"
    defaults = {"libraries": [library], "environment": {"CACHE": "cache-{build}"}}

    def build_id(own, required):
        asking = recipe("asking", own, defaults=defaults, requires=["compiler"])
        built = build(recipe("compiler", required), asking)[-1]
        carrier = built.folder / "common/lib/x86_64-linux-gnu/librocsmith-defaults-asking.so"
        return re.search(rb"cache-(\w{20})", carrier.read_bytes())[1]

    first = build_id(LIBRARY, writes("compiler"))
    assert build_id(f"{LIBRARY}# A comment.", f"{writes('compiler')} # A comment.") == first
    assert build_id(LIBRARY.replace("gcc", "gcc -O2"), writes("compiler")) != first
    assert build_id(LIBRARY, writes("compiler", "newer")) != first


def test_targets_planned_together_get_the_packages_that_each_gets_alone(build, inputs):
    fresh, own = uuid.uuid4().hex, {"target": ["usr/share/{gfx}"]}
    exclusions = [{"targets": ["gfx900"], "why": "It has no such instruction."}]
    recipes = [
        recipe("low", writes("$GFX", fresh), files=own),
        recipe("middle", writes("middle"), requires=["low"]),
        recipe("high", writes("$GFX"), requires=["middle"], files=own, exclusions=exclusions),
    ]
    installed = {result.reference for result in build(*recipes, targets=["gfx90a"])}
    inputs = stack_of(inputs, recipes)
    targets = ["gfx1102", "gfx900", "gfx90a", "gfx1030"]
    together = inputs.plan(targets)
    assert set(together) == {planned for target in targets for planned in inputs.plan([target])}
    assert {planned.reference for planned in together if planned.cached} == installed
    assert made(together) == [
        *[(name, target) for target in ("gfx1030", "gfx1102") for name in ("low", "high")],
        ("low", "gfx900"),
    ]


def test_a_failed_script_shows_the_end_of_its_output(build):
    with pytest.raises(BuildError, match=r"(?s)recipe failing failed \(status 3\).*the cause"):
        build(recipe("failing", "echo the cause; exit 3"))


def test_a_pattern_that_matches_nothing_is_an_error(build):
    with pytest.raises(BuildError, match=r'"usr/lib/\*", which matches no file'):
        build(recipe("stale", writes("file"), files={"common": ["usr/lib/*"]}))


def test_such_a_pattern_is_shown_the_nearest_paths(build):
    with pytest.raises(BuildError, match=r"nearest paths are usr/share/table\.dat"):
        build(recipe("near", writes("table.dat"), files={"common": ["usr/lib/tables.dat"]}))


def test_defaults_are_text_and_stay_out_of_the_environment(build, inputs):
    odd = """a"b\\n $(x) %s ??/ é"""
    defaults = {
        "libraries": ["lib/x86_64-linux-gnu/libask.so"],
        "environment": {"ODD": odd, "DATA": "{prefix}/a:{prefix}/b", "MINE": "default"},
        "prepend": {"FLAGS": "-first"},
    }
    (built,) = build(recipe("asking", LIBRARY, defaults=defaults))
    library = "lib/x86_64-linux-gnu/libask.so"
    assert elf.dynamic(built.folder / "common" / library).search_path == ("$ORIGIN",)
    program = """
        #include <stdio.h>
        #include <stdlib.h>
        char *ask(char *);
        int main() {
            printf("%s|%s|%s|%s|%p", ask("ODD"), ask("DATA"), ask("MINE"), getenv("FLAGS"),
                   getenv("DATA"));
        }"""
    script = f'printf %s "$P" >p.c; gcc p.c /moved/{library} && ./a.out'
    sandbox = inputs.sandbox("tools").bind(built.folder / "common", "/moved")
    sandbox = sandbox.setting({"P": program, "MINE": "mine", "FLAGS": "-second"})
    output = sandbox.run(["sh", "-c", script], cwd="/tmp").output
    assert output == f"{odd}|/moved/a:/moved/b|mine|-first -second|(nil)"


WRAPPER = """
mkdir -p $DESTDIR/usr/lib/x86_64-linux-gnu && cd $DESTDIR/usr/lib/x86_64-linux-gnu
echo 'int answer(void) { return 41; }' | gcc -shared -fPIC -xc - -Wl,-soname,libone.so -o libone.so
echo 'int answer(void); int main() { return answer(); }' | gcc -xc - -L. -lone -o program
cat >$DESTDIR/wrapper.c <<END
#include <dlfcn.h>
int answer(void) { return ((int (*)(void))dlsym(RTLD_NEXT, "answer"))() + 1; }
END
"""


def wrapping(**keys):
    wrap = {
        "library": "lib/x86_64-linux-gnu/libone.so",
        "functions": ["answer"],
        "sources": ["wrapper.c"],
    }
    return recipe("one", WRAPPER, repairs=[{"cures": "crashed", "why": "x", "wrap": wrap | keys}])


def test_a_wrapper_takes_the_place_of_a_function_and_reaches_the_original(build, inputs):
    (built,) = build(wrapping())
    sandbox = inputs.sandbox("tools").bind(built.folder / "common", "/stack")
    assert sandbox.run(["/stack/lib/x86_64-linux-gnu/program"]).status == 42


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"functions": ["answer", "gone"]}, r"wraps gone, which libone\.so lacks"),
        ({"library": "lib/libtwo.so"}, r"has no library lib/libtwo\.so"),
    ],
)
def test_a_wrapper_of_something_that_is_not_there_stops_the_build(build, keys, message):
    with pytest.raises(BuildError, match=message):
        build(wrapping(**keys))
