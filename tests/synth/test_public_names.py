import re

import synth


def test_each_public_name_is_in_the_manual(root):
    manual = "\n".join(page.read_text() for page in [root / "README.md", *root.glob("docs/*.md")])
    mentioned = set(re.findall(r"(?:`(?:synth\.)?|\bsynth\.)(\w+)", manual))
    assert set(synth.__all__) - mentioned == set()
