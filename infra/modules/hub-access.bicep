metadata description = 'What Silt needs on a hub, new or existing. Deployed to the resource group of the hub.'

param namespaceName string
param hubName string

@description('Keeps two deployments on one hub from taking partitions from each other.')
param suffix string

param principalId string
param operatorId string

var roles = loadJsonContent('roles.json')

resource namespace 'Microsoft.EventHub/namespaces@2024-01-01' existing = {
  name: namespaceName
}

resource hub 'Microsoft.EventHub/namespaces/eventhubs@2024-01-01' existing = {
  parent: namespace
  name: hubName
}

resource triggerGroup 'Microsoft.EventHub/namespaces/eventhubs/consumergroups@2024-01-01' = {
  parent: hub
  name: 'silt-trigger-${suffix}'
}

// The trigger reads with an epoch, which shuts every other reader out of its group.
resource readerGroup 'Microsoft.EventHub/namespaces/eventhubs/consumergroups@2024-01-01' = {
  parent: hub
  name: 'silt-reader-${suffix}'
}

resource appReceives 'Microsoft.Authorization/roleAssignments@2022-04-01' = {
  scope: hub
  name: guid(hub.id, principalId, roles.eventHubsDataReceiver)
  properties: {
    roleDefinitionId: subscriptionResourceId('Microsoft.Authorization/roleDefinitions', roles.eventHubsDataReceiver)
    principalId: principalId
    principalType: 'ServicePrincipal'
  }
}

resource operatorSends 'Microsoft.Authorization/roleAssignments@2022-04-01' = if (!empty(operatorId)) {
  scope: hub
  name: guid(hub.id, operatorId, roles.eventHubsDataSender)
  properties: {
    roleDefinitionId: subscriptionResourceId('Microsoft.Authorization/roleDefinitions', roles.eventHubsDataSender)
    principalId: operatorId
  }
}

// The status of a table says how far behind the hub it is.
resource operatorReceives 'Microsoft.Authorization/roleAssignments@2022-04-01' = if (!empty(operatorId)) {
  scope: hub
  name: guid(hub.id, operatorId, roles.eventHubsDataReceiver)
  properties: {
    roleDefinitionId: subscriptionResourceId('Microsoft.Authorization/roleDefinitions', roles.eventHubsDataReceiver)
    principalId: operatorId
  }
}

output namespaceId string = namespace.id
// The endpoint has the form https://HOST:443/.
output host string = split(split(namespace.properties.serviceBusEndpoint, '/')[2], ':')[0]
output triggerGroup string = triggerGroup.name
output readerGroup string = readerGroup.name
