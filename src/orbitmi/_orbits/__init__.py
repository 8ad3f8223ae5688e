"""The orbit plot: a target at the centre, its features placed by strength and redundancy."""

from orbitmi._orbits.system import OrbitSystem, orbits

__all__ = ["OrbitSystem", "orbits"]
