import pytest

from retrieval.services.catalogue.filters import ImageFilter
from tests.app.helpers import add
from tests.pictures import noise

NAMES = ["Москва/1.png", "ΟΔΟΣ.png", "İzmir.png", "Été.PNG", "猫.png", "ä[1]*?^-.png", "é%_(x|y)+$.png"]


@pytest.mark.parametrize(
    ("part", "name"),
    [
        *zip(
            ["москва", "οδος", "İZMİR", "e\u0301TÉ.png", "猫", "Ä[1]*?^-", "É%_(X|y)+$"], NAMES, strict=True
        ),
        *((part, None) for part in ["ä*", "ä?", "ä.", "ä_", "ä%", "[ä]"]),
        ("масква", None),
    ],
)
def test_a_name_is_found_in_any_case_and_no_character_is_a_wildcard(empty, part, name):
    add(empty, dict.fromkeys(NAMES, noise(1)))
    assert [image.name for image in ImageFilter(name=part).images(empty)] == ([name] if name else [])
