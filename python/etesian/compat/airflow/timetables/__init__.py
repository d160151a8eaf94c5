from etesian.utils.module_loading import reach_submodules

reach_submodules(__name__)
