from rocsmith.libraries.miopen import solvers


def find(*names, command=""):
    lines = []
    if command:
        lines.append(f"MIOpen(HIP): Command [LogCmdFindConvolution] ./bin/MIOpenDriver {command}")
    lines += (f"MIOpen(HIP): Info [FindSolutionImpl] {name} (not searchable)" for name in names)
    return "\n".join([*lines, "MIOpen(HIP): Info [EvaluateInvokers] Selected: x", ""])


def test_a_program_is_warned_of_each_convolution_that_has_only_fallbacks():
    log = find("ConvDirectNaiveConvFwd", "GemmFwdRest", command="conv -n 1")
    log += find("ConvDirectNaiveConvFwd", "ConvBinWinogradRxSf2x3g1", command="conv -n 2")
    (found,) = solvers.slow("app", "gfx1100", solvers.applied([log]))
    assert found.severity == "warning"
    assert found.message.endswith("1 of 2 in app, as for: conv -n 1")


def test_a_fast_solver_in_any_find_mode_is_enough():
    applied = solvers.applied([find("GemmFwdRest"), find("ConvOclDirectFwd")])
    assert applied == {"": {"GemmFwdRest", "ConvOclDirectFwd"}}
    assert list(solvers.slow("conv", "gfx1100", applied)) == []


def test_immediate_mode_shows_nothing_of_what_applies():
    assert solvers.applied(["MIOpen(HIP): Info [FindSolutionImpl] GemmFwdRest\n"]) == {}
