"""What a test is: a road (`roads`), who else is on it (`script`), and its conditions (`setup`).

`rules` says whether a scenario is valid, `layout` lays its lanes, and `traffic` moves its road users.
One of the `families` makes a scenario from parameters, whose `distributions` span a `space`.
"""
