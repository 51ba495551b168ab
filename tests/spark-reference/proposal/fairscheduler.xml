<?xml version="1.0" encoding="UTF-8"?>
<allocations>
  <pool name="default">
    <schedulingMode>FAIR</schedulingMode>
    <weight>1</weight>
    <minShare>0</minShare>
  </pool>
  <pool name="analyst">
    <schedulingMode>FAIR</schedulingMode>
    <weight>1</weight>
    <minShare>0</minShare>
  </pool>
  <pool name="dashboard">
    <schedulingMode>FAIR</schedulingMode>
    <weight>16</weight>
    <minShare>8</minShare>
  </pool>
  <pool name="etl_svc">
    <schedulingMode>FAIR</schedulingMode>
    <weight>1</weight>
    <minShare>0</minShare>
  </pool>
</allocations>
