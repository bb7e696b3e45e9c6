import re
import shutil
import tempfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from lxml import etree

from farm import InputError, LaneChange, Participant, Setup, When, read_roads
from farm.driving.formats.experiments.opendrive import write_run
from farm.driving.formats.spaces import space_of
from farm.driving.oracle.records import TestRecord as Record
from farm.driving.scenario.families import FAMILIES
from farm.engine.campaign.runs import RunKey
from tests.support.scenarios import BLIND, CURVED, drive, motorway, scenarios

ESMINI = {
    "4_2_3": [(28.0, 500, -10.083), (31.0, 500, -5.917)],
    "4_3_2": [(9.9, 208.333, -8), (12.0, 223.741, -8)],
    "4_4_1": [(8.05, 180, -11.5), (10.4, 206.005, -9.899), (13.5, 240.307, -8)],
    "4_6_2": [(15.0, 255, -13.867)],
}


@pytest.fixture(scope="module")
def alks(shared_data):
    return shared_data / "alks"


def template(alks, number):
    return next(alks.glob(f"concrete_scenarios/*{number}*"))


def exported(folder, test, finding):
    run = SimpleNamespace(
        key=RunKey("t", "s", 1), simulator="builtin", campaign=SimpleNamespace(setups={"s": Setup()})
    )
    assert write_run(folder, run, [Record(1, test.tobytes(), finding, 0)], with_scenarios=True) == 1
    return folder / "test.0001.xosc"


def assert_reads_back(folder, test, agent):
    finding, trace = drive(test, agent)
    (entry,) = read_roads(exported(folder, test, finding))
    again, same = drive(entry.test, agent)
    assert (again.reason, again.avoidable, again.duration_s) == (
        finding.reason,
        finding.avoidable,
        finding.duration_s,
    )
    for name, values in trace.columns().items():
        assert getattr(same, name) == pytest.approx(values, abs=0.01), name


def test_careful_driver_gets_through_all_alks_scenarios_but_the_unavoidable_one(alks):
    entries = read_roads(alks / "concrete_scenarios")

    failed = [entry.id for entry in entries if drive(entry.test, "careful-driver")[0].outcome != "pass"]

    assert len(entries) == 15
    assert failed == ["alks_scenario_4_4_2_cut_in_unavoidable_collision_template"]


@pytest.mark.parametrize("number", ESMINI)
def test_other_road_user_is_where_esmini_has_it(alks, number):
    (entry,) = read_roads(template(alks, number))
    # Until the manoeuvre begins, esmini's car holds its speed.
    held = entry.test.replacing(
        car=entry.test.car.model_copy(update={"takes_over_s": ESMINI[number][0][0] - 0.5})
    )

    _, trace = drive(held, "idm")

    x, y, heading, _ = trace.others[:, 0].T
    pivots = x + 1j * y - held.others[0].pivot_m * np.exp(1j * heading)
    for t, *place in ESMINI[number]:
        assert t <= trace.t[-1]
        assert abs(np.interp(t, trace.t, pivots) - complex(*place)) < 0.6


def test_variation_file_gives_the_combinations_that_its_constraints_allow(alks, caplog):
    entries = read_roads(next(alks.glob("*4_1_2*")), next(alks.glob("*4_3_2*variation.xosc")))

    assert len({entry.test.tobytes() for entry in entries}) == len(entries) > 300
    assert {drive(entry.test)[0].outcome for entry in entries[::50]} <= {"pass", "fail"}


def test_scenario_file_is_a_family(alks):
    space = space_of(
        Setup(scenario=str(template(alks, "4_4_1")), parameters={"ego_initspeed_ve0_kph": [30, 70]})
    )

    assert space.scenario({"Ego_InitSpeed_Ve0_kph": 45}).others[0].speed_kmh == 25
    with pytest.raises(InputError, match=r"line \d+: .*breaks its constraints"):
        space.scenario({"Ego_InitSpeed_Ve0_kph": 65})


@pytest.mark.parametrize("family", FAMILIES)
def test_export_passes_the_schemas_and_reads_back_as_the_same_drive(tmp_path, alks, family):
    assert_reads_back(tmp_path, FAMILIES[family].build(), BLIND)
    assert_valid(tmp_path, alks)


def assert_valid(folder, alks):
    for suffix, schema in (("xosc", "OpenSCENARIO_StrictValidation_1_1"), ("xodr", "opendrive_16_core")):
        etree.XMLSchema(file=alks / "schemas" / f"{schema}.xsd").assertValid(
            etree.parse(folder / f"test.0001.{suffix}")
        )


@pytest.mark.parametrize("number", ["4_1_2", "4_1_3", "4_2_3", "4_3_1", "4_5_2", "4_6_2"])
def test_alks_scenario_survives_an_export(tmp_path, alks, number):
    assert_reads_back(tmp_path, read_roads(template(alks, number))[0].test, "idm")
    assert_valid(tmp_path, alks)


@settings(max_examples=25)
@given(scenarios())
def test_any_scenario_reads_back_as_the_same_drive(scenario):
    with tempfile.TemporaryDirectory() as folder:
        assert_reads_back(Path(folder), scenario, "idm")


def test_bare_road_reads_back_as_one(tmp_path):
    road = np.array(CURVED) / 5 + 20

    (entry,) = read_roads(exported(tmp_path, road, drive(road)[0]))

    assert entry.scenario is None
    assert entry.points == pytest.approx(road)


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("<Actions>", "<Actions><GlobalAction/>", "<GlobalAction>: This element is outside"),
        ("<LateralAction>", "<LateralAction><LateralDistanceAction/>", "outside the part"),
        ('conditionEdge="none"', 'conditionEdge="falling"', 'conditionEdge="falling" is outside'),
        ("<LanePosition ", '<LanePosition pitch="1" ', "The attribute 'pitch' is outside"),
        ('laneId="-2"', 'laneId="-9"', "The road has no lane -9"),
        (' s="0.0"', ' s="$far"', "s uses far, which is not declared"),
        (' s="0.0"', ' s="${1 / 0}"', "can't be worked out"),
        (' s="0.0"', ' s="${__import__(1)}"', "is no arithmetic"),
        (' s="0.0"', ' s="${pow(9, pow(9, 9))}"', "can't be worked out"),
        ('<ScenarioObject name="other">', '<ScenarioObject name="ego">', "cars under test but one"),
        ("</Entities>", "", "not valid XML"),
    ],
)
def test_what_cannot_be_driven_is_refused_by_its_line(tmp_path, old, new, complaint):
    scenario = FAMILIES["cut-in"].build()
    file = exported(tmp_path, scenario, drive(scenario)[0])
    text = file.read_text()
    file.write_text(text.replace(old, new, 1))
    line = text[: text.index(old)].count("\n") + 1

    with pytest.raises(InputError, match=re.escape(complaint)) as caught:
        read_roads(file)

    assert f"{file}, line " in str(caught.value)
    assert f"line {line}:" in str(caught.value) or old in ("</Entities>", "<LateralAction>")


def test_variation_past_the_limit_is_refused_before_it_is_expanded(tmp_path):
    scenario = FAMILIES["cut-in"].build()
    file = exported(tmp_path, scenario, drive(scenario)[0])
    axis = (
        '<DeterministicSingleParameterDistribution parameterName="a"><DistributionRange stepWidth="1">'
        '<Range lowerLimit="1" upperLimit="1000"/></DistributionRange>'
        "</DeterministicSingleParameterDistribution>"
    )
    (tmp_path / "all.xosc").write_text(
        f'<OpenSCENARIO><ParameterValueDistribution><ScenarioFile filepath="{file.name}"/>'
        f"<Deterministic>{axis * 3}</Deterministic></ParameterValueDistribution></OpenSCENARIO>"
    )

    with pytest.raises(InputError, match="1,000,000,000 combinations; the limit is 200,000"):
        read_roads(tmp_path / "all.xosc")


def test_car_that_starts_in_a_left_lane_drives_along_the_road(alks):
    (file,) = alks.glob("*4_2_3*variation.xosc")
    left, right = (drive(entry.scenario, "careful-driver") for entry in read_roads(file)[22:24])

    assert (left[0].outcome, right[0].outcome) == ("pass", "pass")
    assert (left[1].y[0], right[1].y[0]) == (8, -8) and left[1].x[-1] == pytest.approx(right[1].x[-1], abs=5)


def test_exported_scenario_is_a_family_and_a_bare_road_is_none(tmp_path):
    scenario, road = space_of(Setup(scenario="cut-in")).scenario({}), np.array([(20.0, 20), (20, 150)])

    again = space_of(Setup(scenario=exported(tmp_path, scenario, drive(scenario)[0]))).scenario({})

    assert again.parameters == {} and drive(again)[0].min_gap_m == pytest.approx(drive(scenario)[0].min_gap_m)
    with pytest.raises(InputError, match="bare road"):
        space_of(Setup(scenario=exported(tmp_path, road, drive(road)[0])))


def test_unknown_element_in_a_catalog_is_refused(alks, tmp_path):
    library = shutil.copytree(
        alks / "concrete_scenarios", tmp_path / "concrete_scenarios", copy_function=shutil.copyfile
    )
    catalog = library / "catalogs/vehicles/vehicle_catalog.xosc"
    catalog.write_bytes(catalog.read_bytes().replace(b"<BoundingBox>", b"<Trailer/><BoundingBox>"))

    with pytest.raises(InputError, match=r"vehicle_catalog.xosc, line \d+: <Trailer>"):
        read_roads(template(tmp_path, "4_1_1"))


def test_move_within_a_lane_reads_back_also_if_it_is_listed_before_an_earlier_lane_change(tmp_path):
    moves = [LaneChange(when=When(at_s=8), offset_m=0.5, duration_s=1), LaneChange(lane=2, duration_s=3)]
    other = Participant(name="other", along_m=60, speed_kmh=60, manoeuvres=moves)

    assert_reads_back(tmp_path, motorway(other), BLIND)
