from etesian.authoring.partitions.waiting import MinimumCount, PartitionSatisfaction, WaitForAll, WaitPolicy

__all__ = ["MinimumCount", "PartitionSatisfaction", "WaitForAll", "WaitPolicy"]
