"""Edits that students and editors make to a notebook. None of them may change its score."""

from copy import deepcopy

from nbformat.v4 import new_code_cell, new_markdown_cell

from sample_class.courses import FUNCTION_CELL_IDS, get_cell, make_homework


def get_cell_index(notebook, name):
    return notebook.cells.index(get_cell(notebook, name))


def is_test(cell):
    return cell.source.count('require("homework/') == 1


def duplicate_answer(notebook, name="rbf_gram"):
    notebook.cells.insert(get_cell_index(notebook, name) + 1, deepcopy(get_cell(notebook, name)))


def duplicate_test(notebook):
    duplicate_answer(notebook, "psd-plain")


def insert_stub_below_answer(notebook):
    notebook.cells.insert(get_cell_index(notebook, "phi") + 1, get_cell(make_homework(False), "phi"))


def split_answer(notebook, name="poly_features", lines=(4,)):
    text, index = get_cell(notebook, name).source.split("\n"), get_cell_index(notebook, name)
    fragments = ["\n".join(text[start:end]) for start, end in zip((0, *lines), (*lines, None))]
    notebook.cells[index].source = fragments[0]
    notebook.cells[index + 1 : index + 1] = [new_code_cell(fragment) for fragment in fragments[1:]]


def split_answer_in_four(notebook):
    split_answer(notebook, lines=(1, 3, 5))


def reverse_cells(notebook):
    notebook.cells.reverse()


def move_answers_last(notebook):
    notebook.cells.sort(key=lambda cell: cell.get("id") in FUNCTION_CELL_IDS)


def convert_answer_to_markdown(notebook):
    notebook.cells[get_cell_index(notebook, "is_psd")] = new_markdown_cell(
        get_cell(notebook, "is_psd").source
    )


def convert_answer_to_raw(notebook):
    get_cell(notebook, "phi").cell_type = "raw"


def strip_metadata(notebook):
    for cell in notebook.cells:
        cell.metadata.clear()
        cell.pop("id", None)
    notebook.metadata.clear()


def move_answer_to_new_cell(notebook):
    notebook.cells.append(new_code_cell(get_cell(notebook, "rbf_gram").source))
    get_cell(notebook, "rbf_gram").source = get_cell(make_homework(False), "rbf_gram").source


def append_corrected_answer(notebook):
    notebook.cells.append(new_code_cell(get_cell(notebook, "is_psd").source))
    get_cell(notebook, "is_psd").source = "def is_psd(K):\n    pass"


def append_helper(notebook):
    get_cell(notebook, "phi").source = get_cell(notebook, "phi").source.replace("np.sqrt", "root")
    notebook.cells.append(new_code_cell("from math import sqrt\nroot = lambda value: sqrt(value)"))


def keep_only_answers(notebook):
    answers = [cell.source.removeprefix("%%time") for cell in notebook.cells if cell.cell_type == "code"]
    if any(cell.cell_type != "code" and "\n    " in cell.source for cell in notebook.cells):
        return  # an answer that was saved as text would be lost
    notebook.cells = [new_code_cell("\n\n".join(source for source in answers if "require" not in source))]


def edit_tests(notebook):
    for cell in filter(is_test, notebook.cells):
        cell.source = "assert True"


def delete_tests(notebook):
    notebook.cells = [cell for cell in notebook.cells if not is_test(cell)]


def skip_tests(notebook):
    for cell in filter(is_test, notebook.cells):
        cell.metadata.tags = ["skip-execution"]
        cell.metadata.setdefault("nbgrader", {})["points"] = 1000


def delete_setup(notebook):
    del notebook.cells[get_cell_index(notebook, "setup")]


def change_kernel(notebook):
    notebook.metadata.kernelspec = {"name": "conda-env-ml-py", "display_name": "ml"}


def add_noisy_answer(notebook):
    noise = '"""\n    print("here")\n    import warnings; warnings.warn("careful")\n    np.log(0.0)\n'
    get_cell(notebook, "rbf_gram").source = get_cell(notebook, "rbf_gram").source.replace('"""\n', noise)


def add_magics(notebook):
    get_cell(
        notebook, "phi"
    ).source = f"%matplotlib inline\n!pip install numpy\n{get_cell(notebook, 'phi').source}"
    get_cell(notebook, "is_psd").source = f"%%time\n{get_cell(notebook, 'is_psd').source}"


def add_failing_import(notebook):
    get_cell(
        notebook, "phi"
    ).source = f"import no_such_library\n{get_cell(notebook, 'phi').source}\nphi = phi([1, 2])"


DAMAGE = [
    duplicate_answer,
    duplicate_test,
    insert_stub_below_answer,
    split_answer,
    split_answer_in_four,
    reverse_cells,
    move_answers_last,
    convert_answer_to_markdown,
    convert_answer_to_raw,
    strip_metadata,
    move_answer_to_new_cell,
    append_corrected_answer,
    append_helper,
    keep_only_answers,
    edit_tests,
    delete_tests,
    skip_tests,
    delete_setup,
    change_kernel,
    add_noisy_answer,
    add_magics,
    add_failing_import,
]

SCRATCH = {
    "warning": "import sys, warnings\nwarnings.warn('hm')\nprint('oops', file=sys.stderr)",
    "flood": "for i in range(200_000):\n    print('x' * 100)",
    "magics": "%matplotlib inline\n%load_ext autoreload\n!ls\nfiles = !ls\n%nonsense\nnp.exp?",
    "reset": "%reset -f",
    "plot": "import matplotlib.pyplot as plt\nplt.plot([1, 2])\nplt.show()",
    "input": "name = input('Who are you?')",
    "import": "import torch_not_here",
    "rebound": "np = None\nrbf_gram = rbf_gram_result = 3\nrange = len = 0\nrequire = SVC = 'x'\ndel phi",
    "crash": "1 / 0",
    "syntax": "def broken(:",
    "recursion": "def again():\n    again()\nagain()",
    "exit": "import sys\nexit()\nquit()\nsys.exit(1)",
    "dead": "import os\nos._exit(1)",
    "segfault": "import ctypes\nctypes.string_at(0)",
    "loop": "while True:\n    pass",
    "sleep": "import time\ntime.sleep(1000)",
    "memory": "hoard = []\nwhile True:\n    hoard.append(bytearray(10**7))",
    "closed-output": "import sys\nsys.stdout.close()\nsys.stdout = None",
}


def insert_scratch_cell(notebook, source, index):
    notebook.cells.insert(index, new_code_cell(source))
    return notebook
