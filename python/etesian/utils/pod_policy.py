"""The cluster policy that the Kubernetes provider applies to each pod."""

from etesian.authoring.policies import load_policies


def pod_mutation_hook(pod: object) -> None:
    if hook := getattr(load_policies(), "pod_mutation_hook", None):
        hook(pod)
