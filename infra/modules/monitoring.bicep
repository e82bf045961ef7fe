param name string
param location string
param tags object
param principalId string
param alertEmail string
param maxLagSeconds int
param maxQuarantinedRows int

var roles = loadJsonContent('roles.json')

// Each query yields the column `measured`, and `tableName` if the alert is raised by table.
var alerts = [
  {
    name: 'failures'
    description: 'A table or an invocation failed, or Silt warned of trouble. The silt.failure and silt.warning lines in the traces give the cause.'
    severity: 1
    query: loadTextContent('../alerts/failures.kql')
    byTable: false
    operator: 'GreaterThan'
    threshold: 0
  }
  {
    name: 'stopped'
    description: 'No tick has reported for 15 minutes, so the other alerts may be blind. Check that the app runs.'
    severity: 1
    query: loadTextContent('../alerts/stopped.kql')
    byTable: false
    operator: 'LessThan'
    threshold: 1
  }
  {
    name: 'lag'
    description: 'A table is more than ${maxLagSeconds} seconds behind its input.'
    severity: 2
    query: loadTextContent('../alerts/lag.kql')
    byTable: true
    operator: 'GreaterThan'
    threshold: maxLagSeconds
  }
  {
    name: 'quarantine'
    description: 'A table rejected rows. They are in its _quarantine table, with the reason.'
    severity: 3
    query: loadTextContent('../alerts/quarantine.kql')
    byTable: true
    operator: 'GreaterThan'
    threshold: maxQuarantinedRows
  }
]

resource workspace 'Microsoft.OperationalInsights/workspaces@2023-09-01' = {
  name: name
  location: location
  tags: tags
  properties: {
    sku: { name: 'PerGB2018' }
    retentionInDays: 30
    features: { disableLocalAuth: true }
  }
}

resource insights 'Microsoft.Insights/components@2020-02-02' = {
  name: name
  location: location
  tags: tags
  kind: 'web'
  properties: {
    Application_Type: 'web'
    WorkspaceResourceId: workspace.id
    DisableLocalAuth: true
  }
}

resource appReports 'Microsoft.Authorization/roleAssignments@2022-04-01' = {
  scope: insights
  name: guid(insights.id, principalId, roles.monitoringMetricsPublisher)
  properties: {
    roleDefinitionId: subscriptionResourceId('Microsoft.Authorization/roleDefinitions', roles.monitoringMetricsPublisher)
    principalId: principalId
    principalType: 'ServicePrincipal'
  }
}

resource mail 'Microsoft.Insights/actionGroups@2023-01-01' = if (!empty(alertEmail)) {
  name: name
  location: 'global'
  tags: tags
  properties: {
    groupShortName: 'silt'
    enabled: true
    emailReceivers: [{ name: 'operator', emailAddress: alertEmail, useCommonAlertSchema: true }]
  }
}

resource rules 'Microsoft.Insights/scheduledQueryRules@2023-03-15-preview' = [
  for alert in alerts: {
    name: '${name}-${alert.name}'
    location: location
    tags: tags
    kind: 'LogAlert'
    properties: {
      description: alert.description
      severity: alert.severity
      enabled: true
      scopes: [insights.id]
      evaluationFrequency: 'PT5M'
      // Longer than the longest tick, so that a busy app is not taken for a stopped one.
      windowSize: 'PT15M'
      autoMitigate: true
      // A new workspace may not have its tables yet.
      skipQueryValidation: true
      criteria: {
        allOf: [
          {
            query: alert.query
            metricMeasureColumn: 'measured'
            timeAggregation: 'Maximum'
            dimensions: alert.byTable ? [{ name: 'tableName', operator: 'Include', values: ['*'] }] : []
            operator: alert.operator
            threshold: alert.threshold
            failingPeriods: { numberOfEvaluationPeriods: 1, minFailingPeriodsToAlert: 1 }
          }
        ]
      }
      actions: { actionGroups: empty(alertEmail) ? [] : [mail.id] }
    }
  }
]

output insightsName string = insights.name
