param name string
param location string
param tags object
param principalId string
param alertEmail string
param maxLagSeconds int
param maxQuarantinedRows int

var roles = loadJsonContent('roles.json')

var limits = 'let maxLagSeconds = ${maxLagSeconds};\nlet maxQuarantinedRows = ${maxQuarantinedRows};\n'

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

// One rule for all problems, since each rule is billed.
resource alert 'Microsoft.Insights/scheduledQueryRules@2023-03-15-preview' = {
  name: '${name}-trouble'
  location: location
  tags: tags
  kind: 'LogAlert'
  properties: {
    description: 'The dimension "problem" says what is wrong. For failures, the silt.failure and silt.warning lines in the traces give the cause.'
    severity: 1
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
          query: '${limits}${loadTextContent('../alerts/trouble.kql')}'
          metricMeasureColumn: 'measured'
          timeAggregation: 'Maximum'
          dimensions: [{ name: 'problem', operator: 'Include', values: ['*'] }]
          operator: 'GreaterThan'
          threshold: 0
          failingPeriods: { numberOfEvaluationPeriods: 1, minFailingPeriodsToAlert: 1 }
        }
      ]
    }
    actions: { actionGroups: empty(alertEmail) ? [] : [mail.id] }
  }
}

output insightsName string = insights.name
