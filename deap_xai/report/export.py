"""Any policy as one Python file that does not need deap_xai."""

from importlib import import_module

from deap_xai.tasks.policy import Policy

# By the task's class. Each is imported only when needed, as each loads its task's libraries.
_EXPORTERS = {"Game2048": "export_2048", "GymTask": "export_gym", "Atari": "export_graph"}


def exported(policy: Policy) -> str:
    """Code that defines `act(observation)`, headed by the policy's own text as a comment."""
    name = _EXPORTERS[type(policy.task).__name__]
    code = getattr(import_module(f"deap_xai.report.{name}"), name)(policy.task, policy.program)
    comment = "\n".join(f"#   {line}".rstrip() for line in str(policy).splitlines())
    return f"# Exported by deap_xai from this policy:\n#\n{comment}\n\n{code.rstrip()}\n"
