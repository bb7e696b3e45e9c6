"""The sbst21 preset's tests, invalid shares and OBEs, beside those published for the real competition.

It uses the preset's own seeds, so `farm run sbst21` gives the same tests.
"""

import pandas as pd

from benchmarks.generators.measuring import measure
from farm.driving.campaign.loading import load_campaign

# Mean roads submitted and invalid, from the report of the SBST 2021 tool competition.
PUBLISHED = {
    ("default", "deeper"): (433, 42),
    ("default", "frenetic"): (511, 142),
    ("default", "gabexploit"): (393, 36),
    ("default", "gabexplore"): (381, 42),
    ("default", "swat"): (406, 17),
    ("sbst21", "deeper"): (169.7, 16.8),
    ("sbst21", "frenetic"): (180.6, 46.4),
    ("sbst21", "gabexploit"): (146.3, 10.7),
    ("sbst21", "gabexplore"): (124.7, 8.8),
    ("sbst21", "swat"): (150.5, 6.4),
}


def main() -> None:
    campaign = load_campaign("sbst21")
    runs = pd.DataFrame(
        vars(
            measure(
                campaign.tools[key.tool],
                campaign.setups[key.setup].conditions,
                campaign.seed_of(key),
                campaign.simulator_of(key.setup),
            )
        )
        | {"setup": key.setup, "tool": key.tool}
        for key in campaign.runs()
    ).groupby(["setup", "tool"])
    table = runs[["tests", "invalid", "obes", "distinct", "sparseness", "generation_ms"]].mean()
    published = pd.DataFrame(PUBLISHED, index=["tests", "invalid"]).T.rename_axis(["setup", "tool"])
    table["invalid"] *= 100 / table["tests"]
    table.insert(1, "published", published["tests"])
    table.insert(3, "published %", 100 * published["invalid"] / published["tests"])
    table.insert(5, "most obes", runs["obes"].max())
    print(table.rename(columns={"invalid": "invalid %"}).to_string(float_format="{:.1f}".format))


if __name__ == "__main__":
    main()
