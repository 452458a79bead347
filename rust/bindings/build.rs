fn main() {
    // Defines `Py_GIL_DISABLED` and the like, which decide how objects may be read.
    pyo3_build_config::use_pyo3_cfgs();
}
