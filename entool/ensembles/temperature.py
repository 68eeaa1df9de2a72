"""The one temperature that an ensemble of classifiers applies inside each member."""

from __future__ import annotations

from entool.core.model import Model, check_trained, with_state


def with_temperature(member: Model, temperature: float) -> Model:
    """Temperatures multiply, so a member that has one keeps its effect."""
    return with_state(member, temperature=temperature * check_trained(member)[0].get("temperature", 1.0))
