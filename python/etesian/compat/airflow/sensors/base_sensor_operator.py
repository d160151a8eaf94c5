from etesian.sensors.base import BaseSensorOperator, poke_mode_only

__all__ = ["BaseSensorOperator", "poke_mode_only"]
