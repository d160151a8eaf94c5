from etesian.utils.module_loading import reach_submodules

reach_submodules(__name__, apply_defaults="decorators")
