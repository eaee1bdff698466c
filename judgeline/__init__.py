"""The judge as a library. It knows no broker, database or HTTP."""
