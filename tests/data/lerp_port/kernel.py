from tuner import Work

INTERFACE = 1


def unsafe(plan, workload, platform):
    return None


def work(plan, workload, platform):
    return Work(cores=plan.cores, transfers=3 * -(-plan.core_elements // plan.tile_elements))
