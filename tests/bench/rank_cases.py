"""The problems whose ranks are measured, for a grid of any size."""


def grid(cells, periodic):
    axes = len(cells)
    return f"grid {{ cells: {list(cells)} spacing: {[1] * axes} periodic: [{', '.join([periodic] * axes)}] }}"


def advection(cells, steps):
    return f"""{grid(cells, "true")} time {{ step: 1 steps: {steps} }}
        advection {{ ink {{ formula: "sin(x/9)" }}
            u {{ formula: "0.6*sin(y/200)" }} v {{ formula: "0.6*cos(x/300)" }} }}"""


def cahn_hilliard(discretization):
    return lambda cells, steps: (
        f"""{grid(cells, "true")} time {{ step: 0.005 steps: {steps} }} precision: FLOAT32
        phase_field {{ free_energy: "(c^2 - 1)^2 / 4" discretization: {discretization}
            field {{ name: "c" conserved: true kappa {{ constant: 1 }} initial {{ formula: "uniform() - 0.5" }} }} }}"""
    )


def poisson(options):
    return lambda cells, _: (
        f"""{grid(cells, "false")}
        poisson {{ source {{ formula: "normal()" }} boundary {{ on: "x_low" value {{ constant: 0 }} }} {options} }}"""
    )


PROBLEMS = {
    "advection": advection,
    "differences": cahn_hilliard("FINITE_DIFFERENCE"),
    "spectral": cahn_hilliard("SPECTRAL"),
    "multigrid": poisson("method: MULTIGRID cycle: V"),
    "aggregates": poisson('method: MULTIGRID coefficient { formula: "2 + sin(x/7) * sin(y/9)" }'),
    "interpolated stencil": poisson("method: INTERPOLATED_STENCIL tile: 32"),
}
