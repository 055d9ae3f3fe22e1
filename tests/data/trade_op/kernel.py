from tuner import Work

INTERFACE = 1


def counts(plan):
    return {"cores": 1} | {k: int(v) for k, v in (word.split("=") for word in plan.work.split())}


def unsafe(plan, workload, platform):
    return "too many cores" if counts(plan)["cores"] > platform.vector_cores else None


def work(plan, workload, platform):
    return Work(**counts(plan))
