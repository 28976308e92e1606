<?xml version="1.0" encoding="UTF-8"?>
<!-- With network:=local, this is merged into the default participant of the profile in use. -->
<profiles xmlns="http://www.eprosima.com">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>mhng_shared_memory</transport_id>
      <type>SHM</type>
    </transport_descriptor>
    <transport_descriptor>
      <transport_id>mhng_loopback</transport_id>
      <type>UDPv4</type>
      <!-- The number of participant ports to announce to. Fast DDS tries 100 for its own. -->
      <maxInitialPeersRange>100</maxInitialPeersRange>
      <interfaceWhiteList>
        <address>127.0.0.1</address>
      </interfaceWhiteList>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="mhng_local" is_default_profile="true">
    <rtps>
      <useBuiltinTransports>false</useBuiltinTransports>
      <userTransports>
        <transport_id>mhng_shared_memory</transport_id>
        <transport_id>mhng_loopback</transport_id>
      </userTransports>
      <builtin>
        <!-- An explicit unicast locator suppresses the default multicast one. -->
        <metatrafficUnicastLocatorList>
          <locator>
            <udpv4/>
          </locator>
        </metatrafficUnicastLocatorList>
        <!-- Local processes with default or LOCALHOST discovery listen on these ports too. -->
        <initialPeersList>
          <locator>
            <udpv4>
              <address>127.0.0.1</address>
            </udpv4>
          </locator>
        </initialPeersList>
      </builtin>
    </rtps>
  </participant>
</profiles>
