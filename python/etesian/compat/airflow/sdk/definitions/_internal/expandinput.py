from etesian.authoring.expansion import ExpandDicts as ListOfDictsExpandInput
from etesian.authoring.expansion import ExpandEach as DictOfListsExpandInput
from etesian.authoring.expansion import MappedArgument

__all__ = ["DictOfListsExpandInput", "ListOfDictsExpandInput", "MappedArgument"]
