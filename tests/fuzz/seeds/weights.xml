<?xml version="1.0" encoding="UTF-8"?>
<configuration>
<property><name>yarn.scheduler.capacity.root.queues</name><value>default,adhoc</value></property>
<property><name>yarn.scheduler.capacity.root.default.capacity</name><value>3w</value></property>
<property><name>yarn.scheduler.capacity.root.adhoc.capacity</name><value>1w</value></property>
<property><name>yarn.scheduler.capacity.root.adhoc.minimum-user-limit-percent</name><value>25</value></property>
<property><name>yarn.scheduler.capacity.resource-calculator</name><value>org.apache.hadoop.yarn.util.resource.DominantResourceCalculator</value></property>
</configuration>
