"""Children made by `fork`. Each parent is a new interpreter, in which polars has done nothing."""

import json
import os
import subprocess
import sys
from textwrap import dedent

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs a safe fork")

PRELUDE = """
import json, multiprocessing, os, signal, sys

def in_child(function):
    '''What it returns in a forked child, which ends as a pool's worker does.'''
    def work():
        signal.alarm(20)
        writer.send(function())

    reader, writer = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(target=work)
    child.start()
    writer.close()
    child.join()
    return reader.recv()

def outcome(call):
    import kaiki
    try:
        exec(call)
    except kaiki.KaikiError as error:
        return f"{error.code}, spawn" if "spawn" in str(error) else error.code
    return "works"
"""
REFUSED = "forked_process, spawn"


@pytest.fixture
def run(tmp_path):
    """Runs a program, and gives the value that it leaves in `found`."""
    (tmp_path / "spill").mkdir()
    rows = [f"{n * n % 7},{n},{'ab'[n % 2]},{n % 3 == 0}" for n in range(40)]
    (tmp_path / "data.csv").write_text("\n".join(["y,x,g,b", *rows]))

    def run(program):
        result = subprocess.run(
            [sys.executable, "-c", f"{PRELUDE}{dedent(program)}\nprint(json.dumps(found))"],
            cwd=tmp_path,
            env=os.environ | {"TMPDIR": str(tmp_path / "spill")},
            capture_output=True,
            text=True,
            timeout=60,
        )
        assert (result.returncode, result.stderr) == (0, "")
        assert not any((tmp_path / "spill").iterdir())
        return json.loads(result.stdout)

    return run


def test_a_child_keeps_to_its_own_spill_files(run):
    found = run("""
        from pathlib import Path
        import numpy as np
        from kaiki.blocks import LocalStore

        def files():
            return sorted(path for path in Path("spill").rglob("*") if path.is_file())

        store, kept, found = LocalStore(memory=1), [], {}
        blocks = store.hold([np.full(9, 1.0)])

        def spill(value):
            kept.append(store.hold([np.full(9, value)]))
            return kept[-1]

        def beside_a_sibling():
            reader, writer = multiprocessing.Pipe()
            if not os.fork():
                reader.recv()
                spill(3.0)
                os._exit(0)
            own = spill(2.0)
            writer.send("go")
            os.wait()
            return own.total(np.mean)

        def drop_everything():
            global store, blocks
            blocks.derive(lambda block: [block], consume=True)
            del store, blocks

        before = files()
        in_child(lambda: len(spill(2.0)))
        in_child(lambda: kept.append(LocalStore(memory=1).hold([np.ones(9)])))
        found["children clean up"] = files() == before and len(os.listdir("spill")) == 1
        found["own value"] = in_child(beside_a_sibling)
        in_child(drop_everything)
        if not os.fork():
            sys.exit()  # which runs what the parent has left to do at exit
        os.wait()
        found["parent's value"] = blocks.total(np.mean)
    """)
    assert found == {"children clean up": True, "own value": 2, "parent's value": 1}


def test_a_child_works_or_is_refused_after_its_parent_has_used_polars(run):
    works = [
        "kaiki.fit('y ~ x + b', numbers).to_dict()",
        "kaiki.fit('b ~ x', dict(numbers)).coefficients()",
        "kaiki.fit('y ~ x', {'y': [1, 2, 4], 'x': [1, 2, 3]}).summary()",
        "model.to_dict(), model.residuals(), model.findings(), model.term_tests()",
        "model.report('report.md'), model.save('model.json')",
    ]
    refused = [
        "kaiki.fit('y ~ x + g', polars)",
        "kaiki.fit('y ~ log(x)', {'y': [1, 2, 4], 'x': ['1,000', '2,000', '3,000']})",
        "model.predict({'x': '1,000', 'g': 'a'})",
        "kaiki.equation('2*x').predict(numbers)",
        "kaiki.fit('y ~ x', 'data.csv')",
        "kaiki.select('y ~ x', polars.lazy())",
        "kaiki.compare('y ~ 1', 'y ~ x', numbers, where='x > 3')",
        "kaiki.columns('data.csv')",
        "model.predict('data.csv')",
        "predicted.table()",
        "str(predicted)",
        "model.report('out.csv')",
        "model.save_residuals('out.xlsx')",
    ]
    found = run(f"""
        import kaiki, pandas as pd, polars as pl

        numbers = pd.read_csv("data.csv").drop(columns="g")
        polars = pl.read_csv("data.csv", schema_overrides={{"g": pl.Categorical}})
        model = kaiki.fit("y ~ x + g", "data.csv")
        predicted = model.predictions("data.csv")
        found = in_child(lambda: {{call: outcome(call) for call in {refused + works}}})
    """)
    assert found == dict.fromkeys(works, "works") | dict.fromkeys(refused, REFUSED)


def test_it_is_polars_threads_that_decide_and_not_who_imported_what(run):
    found = run("""
        def read():
            return outcome("kaiki.columns('data.csv').report('out.csv')")

        import polars as pl

        pl.DataFrame({"x": [1]})
        found = [in_child(read)]
        pl.read_csv("data.csv")
        found.append(in_child(read))
    """)
    assert found == ["works", REFUSED]
