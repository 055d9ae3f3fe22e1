"""Time any operator with Huawei's test kit, so that it needs no launcher of its own."""
