<?xml version="1.0" encoding="UTF-8"?>
<configuration>
<property><name>yarn.scheduler.capacity.root.queues</name><value>default, prod, adhoc</value></property>
<property><name>yarn.scheduler.capacity.user-limit-factor</name><value>3</value></property>
<property><name>yarn.scheduler.capacity.max-parallel-apps</name><value>20</value></property>
<property><name>yarn.scheduler.capacity.maximum-am-resource-percent</name><value>0.5</value></property>
<property><name>yarn.scheduler.capacity.root.default.capacity</name><value>20</value></property>
<property><name>yarn.scheduler.capacity.root.prod.capacity</name><value>50</value></property>
<property><name>yarn.scheduler.capacity.root.prod.queues</name><value>etl,reports</value></property>
<property><name>yarn.scheduler.capacity.root.prod.disable_preemption</name><value>true</value></property>
<property><name>yarn.scheduler.capacity.root.prod.maximum-allocation-mb</name><value>4096</value></property>
<property><name>yarn.scheduler.capacity.root.prod.etl.capacity</name><value>[memory=10Gi, vcores=12]</value></property>
<property><name>yarn.scheduler.capacity.root.prod.etl.maximum-capacity</name><value>[memory=20480]</value></property>
<property><name>yarn.scheduler.capacity.root.prod.reports.capacity</name><value>[memory=2048,vcores=2]</value></property>
<property><name>yarn.scheduler.capacity.root.prod.reports.state</name><value>STOPPED</value></property>
<property><name>yarn.scheduler.capacity.root.adhoc.capacity</name><value>30</value></property>
<property><name>yarn.scheduler.capacity.root.adhoc.maximum-capacity</name><value>-1</value></property>
<property><name>yarn.scheduler.capacity.root.adhoc.ordering-policy</name><value>fair</value></property>
<property><name>yarn.scheduler.capacity.queue-mappings</name><value>u:ann:adhoc, u:bob:prod.etl, u:%user:%user</value></property>
</configuration>
