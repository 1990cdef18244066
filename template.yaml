AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: notion-fleet, the control plane for a fleet of scheduled AI agents and jobs

Parameters:
  NotionToken:
    Type: String
    NoEcho: true
    MinLength: 1
    Description: The secret of your Notion internal integration. Without Notion, type none.
  GithubToken:
    Type: String
    NoEcho: true
    Default: ""
    Description: A token that may read your repos, for the GitHub sync; or none
  NotionAgentsToken:
    Type: String
    NoEcho: true
    Default: ""
    Description: A personal access token of Notion, to read your Custom Agents' runs; or none
  AlertEmail:
    Type: String
    Default: ""
    AllowedPattern: "^([^@\\s]+@[^@\\s]+)?$"
    Description: Where alerts go. AWS sends a link there, which you must confirm
  Architecture:
    Type: String
    Default: arm64
    AllowedValues: [arm64, x86_64]
  LogRetentionDays:
    Type: Number
    Default: 30
    AllowedValues: [7, 14, 30, 90, 180, 365]
  ExistingTableName:
    Type: String
    Default: ""
    AllowedPattern: "^([A-Za-z0-9_.-]{3,255})?$"
    Description: A table that an earlier stack left, or a restored one. Empty makes a new table
  DocsDatabaseId:
    Type: String
    Default: ""
    Description: This and the other databases take an id or a link, or can be left to fleet.toml
  HomeDocsDatabaseId: {Type: String, Default: ""}
  TasksDatabaseId: {Type: String, Default: ""}
  AgentRegistryDatabaseId: {Type: String, Default: ""}
  ReviewsDatabaseId: {Type: String, Default: ""}
  LabelRegistryDatabaseId: {Type: String, Default: ""}
  ClientsDatabaseId: {Type: String, Default: ""}
  ProjectsDatabaseId: {Type: String, Default: ""}
  TimeLogDatabaseId: {Type: String, Default: ""}
  GithubItemsDatabaseId: {Type: String, Default: ""}

Conditions:
  CreatesTable: !Equals [!Ref ExistingTableName, ""]
  # SAM's guided deploy takes no empty answer for a hidden parameter, so `none` says the same.
  HasGithubToken: !Not [!Or [!Equals [!Ref GithubToken, ""], !Equals [!Ref GithubToken, none]]]
  HasNotionAgentsToken: !Not
    - !Or [!Equals [!Ref NotionAgentsToken, ""], !Equals [!Ref NotionAgentsToken, none]]
  HasAlertEmail: !Not [!Equals [!Ref AlertEmail, ""]]

Globals:
  Function:
    Runtime: python3.13
    Architectures: [!Ref Architecture]
    Handler: app.handler
    Layers: [!Ref CommonLayer]
    MemorySize: 1024  # for the CPU that comes with it, which shortens cold starts
    Timeout: 29
    LoggingConfig:
      LogGroup: !Ref FunctionLogs
    Environment:
      Variables:
        STACK_NAME: !Ref AWS::StackName
        TABLE_NAME: !If [CreatesTable, !Ref Table, !Ref ExistingTableName]
        NOTION_TOKEN_SECRET: !Ref NotionTokenSecret
        GITHUB_TOKEN_SECRET: !If [HasGithubToken, !Ref GithubTokenSecret, ""]
        NOTION_AGENTS_TOKEN_SECRET: !If [HasNotionAgentsToken, !Ref NotionAgentsTokenSecret, ""]
        ALERT_TOPIC_ARN: !Ref AlertTopic
        DOCS_DATABASE_ID: !Ref DocsDatabaseId
        HOME_DOCS_DATABASE_ID: !Ref HomeDocsDatabaseId
        TASKS_DATABASE_ID: !Ref TasksDatabaseId
        AGENT_REGISTRY_DATABASE_ID: !Ref AgentRegistryDatabaseId
        REVIEWS_DATABASE_ID: !Ref ReviewsDatabaseId
        LABEL_REGISTRY_DATABASE_ID: !Ref LabelRegistryDatabaseId
        CLIENTS_DATABASE_ID: !Ref ClientsDatabaseId
        PROJECTS_DATABASE_ID: !Ref ProjectsDatabaseId
        TIME_LOG_DATABASE_ID: !Ref TimeLogDatabaseId
        GITHUB_ITEMS_DATABASE_ID: !Ref GithubItemsDatabaseId

Resources:
  # ---------------------------------------------------------------- Shared

  CommonLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata:
      BuildMethod: makefile  # SAM's own Python build ships no bytecode
    Properties:
      ContentUri: layers/common
      CompatibleRuntimes: [python3.13]
      CompatibleArchitectures: [!Ref Architecture]
      RetentionPolicy: Delete

  Table:
    Type: AWS::DynamoDB::Table
    Condition: CreatesTable
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - {AttributeName: pk, AttributeType: S}
        - {AttributeName: sk, AttributeType: S}
      KeySchema:
        - {AttributeName: pk, KeyType: HASH}
        - {AttributeName: sk, KeyType: RANGE}
      TimeToLiveSpecification: {AttributeName: ttl, Enabled: true}
      PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}

  NotionTokenSecret:
    Type: AWS::SecretsManager::Secret
    Properties:
      Description: !Sub The Notion token of ${AWS::StackName}
      SecretString: !Ref NotionToken

  GithubTokenSecret:
    Type: AWS::SecretsManager::Secret
    Condition: HasGithubToken
    Properties:
      Description: !Sub The GitHub token of ${AWS::StackName}
      SecretString: !Ref GithubToken

  NotionAgentsTokenSecret:
    Type: AWS::SecretsManager::Secret
    Condition: HasNotionAgentsToken
    Properties:
      Description: !Sub The personal access token of ${AWS::StackName}, for Notion's agents
      SecretString: !Ref NotionAgentsToken

  Api:
    Type: AWS::Serverless::HttpApi
    Properties:
      DefaultRouteSettings:
        ThrottlingRateLimit: 20
        ThrottlingBurstLimit: 200  # with room for one ping address's burst
      AccessLogSettings:
        DestinationArn: !GetAtt ApiLogs.Arn
        Format: >-
          {"request_id":"$context.requestId","time":"$context.requestTime","route":"$context.routeKey","status":"$context.status","ms":"$context.responseLatency","error":"$context.error.message"}
      Auth:
        DefaultAuthorizer: BearerKey
        Authorizers:
          BearerKey:
            FunctionArn: !GetAtt Authorizer.Arn
            AuthorizerPayloadFormatVersion: "2.0"
            EnableSimpleResponses: true
            EnableFunctionDefaultPermissions: true
            Identity:
              Headers: [Authorization]
              ReauthorizeEvery: 60  # so a revoked key works for a minute at most

  FunctionLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: !Ref LogRetentionDays

  ApiLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: !Ref LogRetentionDays

  # ---------------------------------------------------------------- Alerts

  AlertTopic:
    Type: AWS::SNS::Topic

  AlertSubscription:
    Type: AWS::SNS::Subscription
    Condition: HasAlertEmail
    Properties:
      TopicArn: !Ref AlertTopic
      Protocol: email
      Endpoint: !Ref AlertEmail

  HealthCheckStoppedAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: No health check has finished for 20 minutes. See docs/runbook.md.
      Namespace: NotionFleet
      MetricName: HealthChecks
      Dimensions: [{Name: service, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 4
      ComparisonOperator: LessThanThreshold
      Threshold: 1
      TreatMissingData: breaching
      AlarmActions: [!Ref AlertTopic]
      OKActions: [!Ref AlertTopic]

  FailuresAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Workers or jobs have been failing for ten minutes. See docs/runbook.md.
      Namespace: NotionFleet
      MetricName: Failures
      Dimensions: [{Name: service, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 4  # failures in four periods are more than ten minutes apart
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlertTopic]

  # A function that times out or cannot be imported reports nothing, so Lambda's log lines and the
  # gateway's are counted instead. Lambda's own Errors metric would take an alarm a function.
  FunctionFaults:
    Type: AWS::Logs::MetricFilter
    Properties:
      LogGroupName: !Ref FunctionLogs
      FilterPattern: '?"Status: timeout" ?"Task timed out" ?"Status: error" ?"[ERROR]" ?"Internal fault"'
      MetricTransformations:
        - {MetricNamespace: !Sub "NotionFleet/${AWS::StackName}", MetricName: Faults, MetricValue: "1"}

  ApiFaults:
    Type: AWS::Logs::MetricFilter
    Properties:
      LogGroupName: !Ref ApiLogs
      # `error` is "-" when the answer is a function's own.
      FilterPattern: '{ $.status = "429" || $.status = "500" || ($.status = "5*" && $.error != "-") }'
      MetricTransformations:
        - {MetricNamespace: !Sub "NotionFleet/${AWS::StackName}", MetricName: Faults, MetricValue: "1"}

  FaultsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A function crashed, timed out or was denied a right, a job failed, or a request was throttled. See docs/runbook.md.
      Namespace: !Sub "NotionFleet/${AWS::StackName}"
      MetricName: Faults
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 12  # it stays raised for an hour, so that a burst is one mail
      DatapointsToAlarm: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlertTopic]

  # A throttled job logs nothing. All functions draw on the account's concurrency, so the one that
  # starts the jobs stands for them.
  ThrottlesAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Lambda is throttling scheduled work, which will run late. See docs/runbook.md.
      Namespace: AWS/Lambda
      MetricName: Throttles
      Dimensions: [{Name: FunctionName, Value: !Ref DispatchJobs}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 12
      DatapointsToAlarm: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlertTopic]

  # BEGIN functions, written by `make template` from functions/*/function.toml

  AcknowledgeProblem:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-acknowledge-problem
      CodeUri: functions/acknowledge_problem
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [AGENTS, FLEET, REACH, RUN-IDS#*, RUNS#*, SUMMARIES, WATCH]}}
            - Effect: Allow
              Action: [dynamodb:Query]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [RUNS#*]}}
            - Effect: Allow
              Action: [dynamodb:PutItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [CHANGES#*, MISSED#*, RUN-IDS#*, RUNS#*, SUMMARIES, WAKES]}}
            - Effect: Allow
              Action: [dynamodb:DeleteItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [RUNS#*]}}
            - Effect: Allow
              Action: [lambda:InvokeFunction]
              Resource:
                - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-send-alerts
      Events:
        Http: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/acknowledge-problem"}}

  AddNote:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-add-note
      CodeUri: functions/add_note
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [AGENTS, FLEET, REACH, RUN-IDS#*, RUNS#*, SUMMARIES, WATCH]}}
            - Effect: Allow
              Action: [dynamodb:Query]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [RUNS#*]}}
            - Effect: Allow
              Action: [dynamodb:PutItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [CHANGES#*, MISSED#*, RUN-IDS#*, RUNS#*, SUMMARIES, WAKES]}}
            - Effect: Allow
              Action: [dynamodb:DeleteItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [RUNS#*]}}
            - Effect: Allow
              Action: [lambda:InvokeFunction]
              Resource:
                - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-send-alerts
      Events:
        Http: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/add-note"}}

  AddToTrip:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-add-to-trip
      CodeUri: functions/add_to_trip
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [DELIVERY#*, FLEET, OUTBOX, PAGE#*, RATE, REACH, SCHEMAS, TRAIL#*, TRIPS#*]}}
            - Effect: Allow
              Action: [dynamodb:Query]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [DELIVERY#*, OUTBOX, PAGE#*]}}
            - Effect: Allow
              Action: [dynamodb:PutItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [DELIVERY#*, KEPT-PAGES, OUTBOX, PAGE#*, RATE, RESENT, SCHEMAS, TRAIL#*, TRIPS#*]}}
            - Effect: Allow
              Action: [dynamodb:DeleteItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [OUTBOX]}}
            - Effect: Allow
              Action: [dynamodb:ConditionCheckItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [OUTBOX]}}
            - Effect: Allow
              Action: [secretsmanager:GetSecretValue]
              Resource:
                - !Ref NotionTokenSecret
      Events:
        Http: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/add-to-trip"}}

  ArchiveOldDigests:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-archive-old-digests
      CodeUri: functions/archive_old_digests
      Timeout: 300
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [AGENTS, BOOKMARKS, DELIVERY#*, FLEET, RATE, REACH, SCHEMAS, SUMMARIES, WATCH]}}
            - Effect: Allow
              Action: [dynamodb:PutItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [BOOKMARKS, RATE, SCHEMAS]}}
            - Effect: Allow
              Action: [secretsmanager:GetSecretValue]
              Resource:
                - !Ref NotionTokenSecret
      Events:
        Http: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/archive-old-digests"}}

  AuditDocs:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-audit-docs
      CodeUri: functions/audit_docs
      Timeout: 900
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [AGENTS, AUDITS, DELIVERY#*, FLEET, OUTBOX, PAGE#*, RATE, REACH, REVIEW-INDEX, RUN-IDS#*, RUNS#*, SCHEMAS, SNAPSHOT#docs, SUMMARIES, URGENT, WATCH]}}
            - Effect: Allow
              Action: [dynamodb:Query]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [DELIVERY#*, OUTBOX, PAGE#*, RESENT, RUNS#*]}}
            - Effect: Allow
              Action: [dynamodb:PutItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [ALERTS, AUDITS, CHANGES#*, DELIVERY#*, ESCALATIONS, KEPT-PAGES, MISSED#*, OUTBOX, PAGE#*, RATE, RESENT, REVIEW-INDEX, REVIEWS, RUN-IDS#*, RUNS#*, SCHEMAS, SNAPSHOT#docs, SUMMARIES, URGENT, WAKES]}}
            - Effect: Allow
              Action: [dynamodb:DeleteItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [OUTBOX, PAGE#*, RUNS#*]}}
            - Effect: Allow
              Action: [dynamodb:ConditionCheckItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [OUTBOX]}}
            - Effect: Allow
              Action: [lambda:InvokeFunction]
              Resource:
                - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-audit-docs
                - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-send-alerts
            - Effect: Allow
              Action: [secretsmanager:GetSecretValue]
              Resource:
                - !Ref NotionTokenSecret
      Events:
        Http: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/audit-docs"}}

  AuditGithubItems:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-audit-github-items
      CodeUri: functions/audit_github_items
      Timeout: 900
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [AGENTS, AUDITS, DELIVERY#*, FLEET, GITHUB-LIMIT, HANDOFFS, HOPS#*, OUTBOX, PAGE#*, RATE, REACH, REVIEW-INDEX, REVIEWS, RUN-IDS#*, RUNS#*, SCHEMAS, SUMMARIES, URGENT, WATCH]}}
            - Effect: Allow
              Action: [dynamodb:Query]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [DELIVERY#*, OUTBOX, PAGE#*, RESENT, RUNS#*]}}
            - Effect: Allow
              Action: [dynamodb:PutItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [ALERTS, AUDITS, CHANGES#*, DELIVERY#*, ESCALATIONS, FOLLOWED-HANDOFFS, GITHUB-LIMIT, HANDOFFS, HOPS#*, KEPT-PAGES, MISSED#*, OUTBOX, PAGE#*, RATE, RESENT, REVIEW-INDEX, REVIEWS, RUN-IDS#*, RUNS#*, SCHEMAS, SUMMARIES, URGENT, WAKES]}}
            - Effect: Allow
              Action: [dynamodb:DeleteItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [OUTBOX, PAGE#*, RUNS#*]}}
            - Effect: Allow
              Action: [dynamodb:ConditionCheckItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [OUTBOX]}}
            - Effect: Allow
              Action: [lambda:InvokeFunction]
              Resource:
                - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-audit-github-items
                - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-send-alerts
            - Effect: Allow
              Action: [secretsmanager:GetSecretValue]
              Resource:
                - !If [HasGithubToken, !Ref GithubTokenSecret, !Ref AWS::NoValue]
                - !Ref NotionTokenSecret
      Events:
        Http: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/audit-github-items"}}

  AuditTasks:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-audit-tasks
      CodeUri: functions/audit_tasks
      Timeout: 900
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [AGENTS, AUDITS, DELIVERY#*, FLEET, OUTBOX, PAGE#*, RATE, REACH, REVIEW-INDEX, RUN-IDS#*, RUNS#*, SCHEMAS, SUMMARIES, URGENT, WATCH]}}
            - Effect: Allow
              Action: [dynamodb:Query]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [DELIVERY#*, OUTBOX, PAGE#*, RESENT, RUNS#*]}}
            - Effect: Allow
              Action: [dynamodb:PutItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [ALERTS, AUDITS, CHANGES#*, DELIVERY#*, ESCALATIONS, KEPT-PAGES, MISSED#*, OUTBOX, PAGE#*, RATE, RESENT, REVIEW-INDEX, REVIEWS, RUN-IDS#*, RUNS#*, SCHEMAS, SUMMARIES, URGENT, WAKES]}}
            - Effect: Allow
              Action: [dynamodb:DeleteItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [OUTBOX, PAGE#*, RUNS#*]}}
            - Effect: Allow
              Action: [dynamodb:ConditionCheckItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [OUTBOX]}}
            - Effect: Allow
              Action: [lambda:InvokeFunction]
              Resource:
                - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-audit-tasks
                - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-send-alerts
            - Effect: Allow
              Action: [secretsmanager:GetSecretValue]
              Resource:
                - !Ref NotionTokenSecret
      Events:
        Http: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/audit-tasks"}}

  AuditTemplates:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-audit-templates
      CodeUri: functions/audit_templates
      Timeout: 900
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [AGENTS, AUDITS, DELIVERY#*, FLEET, OUTBOX, PAGE#*, RATE, REACH, REVIEW-INDEX, RUN-IDS#*, RUNS#*, SCHEMAS, SUMMARIES, URGENT, WATCH]}}
            - Effect: Allow
              Action: [dynamodb:Query]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [DELIVERY#*, OUTBOX, PAGE#*, RESENT, RUNS#*]}}
            - Effect: Allow
              Action: [dynamodb:PutItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [ALERTS, AUDITS, CHANGES#*, DELIVERY#*, ESCALATIONS, KEPT-PAGES, MISSED#*, OUTBOX, PAGE#*, RATE, RESENT, REVIEW-INDEX, REVIEWS, RUN-IDS#*, RUNS#*, SCHEMAS, SUMMARIES, URGENT, WAKES]}}
            - Effect: Allow
              Action: [dynamodb:DeleteItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [OUTBOX, PAGE#*, RUNS#*]}}
            - Effect: Allow
              Action: [dynamodb:ConditionCheckItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [OUTBOX]}}
            - Effect: Allow
              Action: [lambda:InvokeFunction]
              Resource:
                - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-audit-templates
                - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-send-alerts
            - Effect: Allow
              Action: [secretsmanager:GetSecretValue]
              Resource:
                - !Ref NotionTokenSecret
      Events:
        Http: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/audit-templates"}}

  AuditTimeLog:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-audit-time-log
      CodeUri: functions/audit_time_log
      Timeout: 900
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [AGENTS, AUDITS, DELIVERY#*, FLEET, OUTBOX, PAGE#*, RATE, REACH, REVIEW-INDEX, RUN-IDS#*, RUNS#*, SCHEMAS, SNAPSHOT#hours, SUMMARIES, URGENT, WATCH]}}
            - Effect: Allow
              Action: [dynamodb:Query]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [DELIVERY#*, OUTBOX, PAGE#*, RESENT, RUNS#*]}}
            - Effect: Allow
              Action: [dynamodb:PutItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [ALERTS, AUDITS, CHANGES#*, DELIVERY#*, ESCALATIONS, KEPT-PAGES, MISSED#*, OUTBOX, PAGE#*, RATE, RESENT, REVIEW-INDEX, REVIEWS, RUN-IDS#*, RUNS#*, SCHEMAS, SNAPSHOT#hours, SUMMARIES, URGENT, WAKES]}}
            - Effect: Allow
              Action: [dynamodb:DeleteItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [OUTBOX, PAGE#*, RUNS#*]}}
            - Effect: Allow
              Action: [dynamodb:ConditionCheckItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [OUTBOX]}}
            - Effect: Allow
              Action: [lambda:InvokeFunction]
              Resource:
                - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-audit-time-log
                - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-send-alerts
            - Effect: Allow
              Action: [secretsmanager:GetSecretValue]
              Resource:
                - !Ref NotionTokenSecret
      Events:
        Http: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/audit-time-log"}}

  Authorizer:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-authorizer
      CodeUri: functions/authorizer
      Timeout: 9
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [KEYS]}}

  CheckAccess:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-check-access
      CodeUri: functions/check_access
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [FLEET, RATE, REACH, SCHEMAS]}}
            - Effect: Allow
              Action: [dynamodb:PutItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [PROBE#*, RATE, SCHEMAS]}}
            - Effect: Allow
              Action: [dynamodb:DeleteItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [PROBE#*]}}
            - Effect: Allow
              Action: [secretsmanager:GetSecretValue]
              Resource:
                - !Ref NotionTokenSecret
      Events:
        Http: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/check-access"}}

  CheckHealth:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-check-health
      CodeUri: functions/check_health
      Timeout: 240
      Environment: {Variables: {API_URL: !GetAtt Api.ApiEndpoint}}
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [AGENTS, BASELINES, COPIES, DELIVERY#*, FLEET, HANDOFFS, MIGRATION, NOTION-AGENTS, OUTBOX, PAGE#*, RATE, REACH, REGISTRY, REVIEW-INDEX, REVIEW-ROW#*, REVIEW-SWEEP, RUN-IDS#*, RUNS#*, SCHEMAS, SPENDING, SUMMARIES, TOLD, TOLD-OF-FLEET, TOTALS#*, URGENT, WAKES, WATCH]}}
            - Effect: Allow
              Action: [dynamodb:Query]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [AGENTS, ALERTS, ALERTS#*, ANSWERS#*, CHANNEL-FAILURES, CHANNELS, DELIVERY#*, ESCALATIONS, FOLLOWED-HANDOFFS, HANDOFFS, METER#*, MISSED#*, OUTBOX, PAGE#*, REGISTRY, REPLIES-DUE, RESENT, RESOLVED-REVIEWS, REVIEW-INDEX, REVIEW-ROWS, REVIEWS, RUNS#*, URGENT, WAKES, WATCH]}}
            - Effect: Allow
              Action: [dynamodb:PutItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [ALERTS, ALERTS#*, ANSWERS#*, BASELINES, CHANGES#*, CHANNEL-FAILURES, COPIES, DELIVERY#*, ESCALATIONS, HANDOFFS, KEPT-PAGES, MIGRATION, MISSED#*, NOTION-AGENTS, OUTBOX, PAGE#*, RATE, REACH, REGISTRY, REPLIES-DUE, RESENT, RESOLVED-REVIEWS, REVIEW-INDEX, REVIEW-ROW#*, REVIEW-ROWS, REVIEW-SWEEP, REVIEWS, RUN-IDS#*, RUNS#*, SCHEMAS, SPENDING, SUMMARIES, TOLD, TOLD-OF-FLEET, TOTALS#*, URGENT, WAKES, WATCH]}}
            - Effect: Allow
              Action: [dynamodb:DeleteItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [AGENTS, ALERTS, ALERTS#*, ANSWERS#*, CHANNEL-FAILURES, ESCALATIONS, FOLLOWED-HANDOFFS, METER#*, MISSED#*, OUTBOX, PAGE#*, REPLIES-DUE, RESOLVED-REVIEWS, REVIEW-ROW#*, REVIEW-ROWS, REVIEWS, RUNS#*, WAKES]}}
            - Effect: Allow
              Action: [dynamodb:ConditionCheckItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [OUTBOX]}}
            - Effect: Allow
              Action: [lambda:InvokeFunction]
              Resource:
                - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-send-alerts
            - Effect: Allow
              Action: [secretsmanager:GetSecretValue]
              Resource:
                - !If [HasNotionAgentsToken, !Ref NotionAgentsTokenSecret, !Ref AWS::NoValue]
                - !Ref NotionTokenSecret
            - Effect: Allow
              Action: [sns:ListSubscriptionsByTopic]
              Resource:
                - !Ref AlertTopic
            - Effect: Allow
              Action: [sns:Publish]
              Resource:
                - !Ref AlertTopic
      Events:
        Tick:
          Type: ScheduleV2
          Properties:
            Name: !Sub ${AWS::StackName}-check-health
            ScheduleExpression: cron(1/5 * * * ? *)

  CheckUpstreamStatus:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-check-upstream-status
      CodeUri: functions/check_upstream_status
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [AGENTS, DELIVERY#*, FLEET, OUTBOX, PAGE#*, RATE, REACH, REVIEW-INDEX, RUN-IDS#*, RUNS#*, SCHEMAS, SUMMARIES, URGENT, WATCH]}}
            - Effect: Allow
              Action: [dynamodb:Query]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [DELIVERY#*, OUTBOX, PAGE#*, RESENT, RUNS#*]}}
            - Effect: Allow
              Action: [dynamodb:PutItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [ALERTS, CHANGES#*, MISSED#*, PAGE#*, RATE, REVIEW-INDEX, REVIEWS, RUN-IDS#*, RUNS#*, SCHEMAS, SUMMARIES, URGENT, WAKES]}}
            - Effect: Allow
              Action: [dynamodb:DeleteItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [PAGE#*, RUNS#*]}}
            - Effect: Allow
              Action: [lambda:InvokeFunction]
              Resource:
                - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-send-alerts
            - Effect: Allow
              Action: [secretsmanager:GetSecretValue]
              Resource:
                - !Ref NotionTokenSecret
      Events:
        Http: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/check-upstream-status"}}

  ClaimItem:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-claim-item
      CodeUri: functions/claim_item
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [AGENTS, CLAIM#*, FLEET, REACH, SUMMARIES, TRAIL#*, WATCH]}}
            - Effect: Allow
              Action: [dynamodb:Query]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [RUNS#*]}}
            - Effect: Allow
              Action: [dynamodb:PutItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [CLAIM#*, TRAIL#*]}}
            - Effect: Allow
              Action: [dynamodb:DeleteItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [CLAIM#*]}}
      Events:
        Http: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/claim-item"}}

  ComposeMorningBriefing:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-compose-morning-briefing
      CodeUri: functions/compose_morning_briefing
      Timeout: 300
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [ABSENCE, AGENTS, BOOKMARKS, BRIEFING, DELIVERY#*, FLEET, MIGRATION, OUTBOX, PAGE#*, RATE, REACH, REVIEW-INDEX, REVIEWS, RUN-IDS#*, RUNS#*, SCHEMAS, SUMMARIES, TOTALS#*, URGENT, WATCH]}}
            - Effect: Allow
              Action: [dynamodb:Query]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [BOOKMARKS, BRIEFING, DELIVERY#*, ESCALATIONS, HANDOFFS, MISSED#*, OUTBOX, PAGE#*, REPLIES-DUE, RESENT, REVIEW-INDEX, REVIEWS, RUNS#*, SPENDING, WATCH]}}
            - Effect: Allow
              Action: [dynamodb:PutItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [ALERTS, BRIEFING, CHANGES#*, DELIVERY#*, KEPT-PAGES, MISSED#*, OUTBOX, PAGE#*, RATE, RESENT, REVIEW-INDEX, REVIEWS, RUN-IDS#*, RUNS#*, SCHEMAS, SUMMARIES, URGENT, WAKES]}}
            - Effect: Allow
              Action: [dynamodb:DeleteItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [OUTBOX, PAGE#*, RUNS#*]}}
            - Effect: Allow
              Action: [dynamodb:ConditionCheckItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [OUTBOX]}}
            - Effect: Allow
              Action: [lambda:InvokeFunction]
              Resource:
                - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-send-alerts
            - Effect: Allow
              Action: [secretsmanager:GetSecretValue]
              Resource:
                - !Ref NotionTokenSecret
      Events:
        Http: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/compose-morning-briefing"}}

  CreateHandoffMarker:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-create-handoff-marker
      CodeUri: functions/create_handoff_marker
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [AGENTS, DELIVERY#*, FLEET, HANDOFFS, HOPS#*, OUTBOX, PAGE#*, RATE, REACH, REVIEWS, SCHEMAS, SUMMARIES, URGENT, WATCH]}}
            - Effect: Allow
              Action: [dynamodb:Query]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [ALERTS, ALERTS#*, CHANNEL-FAILURES, CHANNELS, DELIVERY#*, OUTBOX, PAGE#*]}}
            - Effect: Allow
              Action: [dynamodb:PutItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [ALERTS, ALERTS#*, CHANNEL-FAILURES, DELIVERY#*, FOLLOWED-HANDOFFS, HANDOFFS, HOPS#*, KEPT-PAGES, OUTBOX, PAGE#*, RATE, REACH, RESENT, REVIEWS, SCHEMAS, URGENT]}}
            - Effect: Allow
              Action: [dynamodb:DeleteItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [ALERTS, ALERTS#*, CHANNEL-FAILURES, OUTBOX]}}
            - Effect: Allow
              Action: [dynamodb:ConditionCheckItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [OUTBOX]}}
            - Effect: Allow
              Action: [secretsmanager:GetSecretValue]
              Resource:
                - !Ref NotionTokenSecret
            - Effect: Allow
              Action: [sns:Publish]
              Resource:
                - !Ref AlertTopic
      Events:
        Http: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/create-handoff-marker"}}

  Dashboard:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-dashboard
      CodeUri: functions/dashboard
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [ABSENCE, AGENTS, ANSWERS#*, BASELINES, BRIEFING, CHANNEL-FAILURES, CHANNELS, DELIVERY#*, FLEET, HANDOFFS, KEPT-PAGES, KEYS, MIGRATION, OUTBOX, PAGE#*, RATE, REACH, REPLIED#*, REPLIES-DUE, REVIEW-INDEX, REVIEWS, RUN-IDS#*, RUNS#*, SCHEMAS, SESSIONS, SIGN-IN-LINKS, SUMMARIES, TOTALS#*, TRAIL#*, URGENT, WATCH]}}
            - Effect: Allow
              Action: [dynamodb:Query]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [ALERTS#*, ANSWERS#*, CHANGES#*, CHANNEL-FAILURES, CHANNELS, DELIVERY#*, HANDOFFS, KEPT-PAGES, KEYS, MISSED#*, OUTBOX, PAGE#*, PING-KEYS, REPLIES-DUE, RESOLVED-REVIEWS, REVIEW-INDEX, REVIEWS, ROUTES, ROUTING, RUNS#*, UNFINISHED, URGENT]}}
            - Effect: Allow
              Action: [dynamodb:PutItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [ABSENCE, ALERTS#*, ANSWERS#*, CHANGES#*, CHANNELS, DELIVERY#*, FLEET, KEPT-PAGES, KEYS, MISSED#*, OUTBOX, PAGE#*, PING-KEYS, RATE, REACH, REPLIED#*, RESENT, RESOLVED-REVIEWS, REVIEW-INDEX, REVIEWS, RUN-IDS#*, RUNS#*, SCHEMAS, SESSIONS, SIGN-IN-LINKS, SUMMARIES, URGENT, WAKES]}}
            - Effect: Allow
              Action: [dynamodb:DeleteItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [ABSENCE, ALERTS#*, ANSWERS#*, CHANNEL-FAILURES, CHANNELS, OUTBOX, REPLIES-DUE, RESOLVED-REVIEWS, REVIEWS, RUNS#*, SESSIONS]}}
            - Effect: Allow
              Action: [dynamodb:ConditionCheckItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [OUTBOX]}}
            - Effect: Allow
              Action: [lambda:InvokeFunction]
              Resource:
                - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-send-alerts
            - Effect: Allow
              Action: [secretsmanager:GetSecretValue]
              Resource:
                - !Ref NotionTokenSecret
            - Effect: Allow
              Action: [sns:Publish]
              Resource:
                - !Ref AlertTopic
      Events:
        Http: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/", Auth: {Authorizer: NONE}}}
        Http1: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/dashboard", Auth: {Authorizer: NONE}}}
        Http2: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/dashboard", Auth: {Authorizer: NONE}}}
        Http3: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/dashboard/{proxy+}", Auth: {Authorizer: NONE}}}
        Http4: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/dashboard/{proxy+}", Auth: {Authorizer: NONE}}}

  DeliverWaiting:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-deliver-waiting
      CodeUri: functions/deliver_waiting
      Timeout: 240
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [DELIVERY#*, FLEET, OUTBOX, PAGE#*, RATE, REACH, SCHEMAS]}}
            - Effect: Allow
              Action: [dynamodb:Query]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [DELIVERY#*, OUTBOX, PAGE#*, RESENT]}}
            - Effect: Allow
              Action: [dynamodb:PutItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [DELIVERY#*, KEPT-PAGES, OUTBOX, PAGE#*, RATE, RESENT, SCHEMAS]}}
            - Effect: Allow
              Action: [dynamodb:DeleteItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [OUTBOX, RESENT]}}
            - Effect: Allow
              Action: [dynamodb:ConditionCheckItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [OUTBOX]}}
            - Effect: Allow
              Action: [secretsmanager:GetSecretValue]
              Resource:
                - !Ref NotionTokenSecret
      Events:
        Tick:
          Type: ScheduleV2
          Properties:
            Name: !Sub ${AWS::StackName}-deliver-waiting
            ScheduleExpression: cron(4/5 * * * ? *)

  DispatchJobs:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-dispatch-jobs
      CodeUri: functions/dispatch_jobs
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [AGENTS, FLEET, REACH, RUN-IDS#*, RUNS#*, SUMMARIES, WATCH]}}
            - Effect: Allow
              Action: [dynamodb:Query]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [HANDOFFS, JOBS, RUNS#*, UNFINISHED]}}
            - Effect: Allow
              Action: [dynamodb:PutItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [CHANGES#*, JOBS, MISSED#*, RUN-IDS#*, RUNS#*, SUMMARIES, UNFINISHED, WAKES]}}
            - Effect: Allow
              Action: [dynamodb:DeleteItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [RUNS#*, UNFINISHED]}}
            - Effect: Allow
              Action: [lambda:InvokeFunction]
              Resource:
                - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-archive-old-digests
                - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-audit-docs
                - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-audit-github-items
                - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-audit-tasks
                - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-audit-templates
                - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-audit-time-log
                - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-compose-morning-briefing
                - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-score-client-health
                - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-send-alerts
                - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-sync-github
                - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-tidy-label-registry
                - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-write-client-report
      Events:
        Tick:
          Type: ScheduleV2
          Properties:
            Name: !Sub ${AWS::StackName}-dispatch-jobs
            ScheduleExpression: cron(2/5 * * * ? *)

  FileReceipt:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-file-receipt
      CodeUri: functions/file_receipt
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [DELIVERY#*, FLEET, OUTBOX, PAGE#*, RATE, REACH, RECEIPT#*, SCHEMAS, TRAIL#*]}}
            - Effect: Allow
              Action: [dynamodb:Query]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [DELIVERY#*, OUTBOX, PAGE#*]}}
            - Effect: Allow
              Action: [dynamodb:PutItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [DELIVERY#*, KEPT-PAGES, OUTBOX, PAGE#*, RATE, RECEIPT#*, RESENT, SCHEMAS, TRAIL#*]}}
            - Effect: Allow
              Action: [dynamodb:DeleteItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [OUTBOX]}}
            - Effect: Allow
              Action: [dynamodb:ConditionCheckItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [OUTBOX]}}
            - Effect: Allow
              Action: [secretsmanager:GetSecretValue]
              Resource:
                - !Ref NotionTokenSecret
      Events:
        Http: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/file-receipt"}}

  ForecastCredits:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-forecast-credits
      CodeUri: functions/forecast_credits
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [AGENTS, FLEET, MIGRATION, REACH, SUMMARIES, TOTALS#*, WATCH]}}
            - Effect: Allow
              Action: [dynamodb:Query]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [RUNS#*]}}
      Events:
        Http: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/forecast-credits"}}

  GetFleetReport:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-get-fleet-report
      CodeUri: functions/get_fleet_report
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [AGENTS, FLEET, MIGRATION, REACH, SUMMARIES, TOTALS#*, WATCH]}}
            - Effect: Allow
              Action: [dynamodb:Query]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [RUNS#*]}}
      Events:
        Http: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/get-fleet-report"}}

  GetFleetStatus:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-get-fleet-status
      CodeUri: functions/get_fleet_status
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [ABSENCE, AGENTS, DELIVERY#*, FLEET, OUTBOX, REACH, RUNS#*, SUMMARIES, WATCH]}}
            - Effect: Allow
              Action: [dynamodb:Query]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [DELIVERY#*, OUTBOX, UNFINISHED]}}
      Events:
        Http: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/get-fleet-status"}}

  GetRoutingStats:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-get-routing-stats
      CodeUri: functions/get_routing_stats
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [FLEET, REACH]}}
            - Effect: Allow
              Action: [dynamodb:Query]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [ROUTING]}}
      Events:
        Http: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/get-routing-stats"}}

  GetRunHistory:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-get-run-history
      CodeUri: functions/get_run_history
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [AGENTS, DELIVERY#*, FLEET, REACH, RUNS#*, SUMMARIES, WATCH]}}
            - Effect: Allow
              Action: [dynamodb:Query]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [CHANGES#*, DELIVERY#*, MISSED#*, RUNS#*]}}
      Events:
        Http: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/get-run-history"}}

  Healthz:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-healthz
      CodeUri: functions/healthz
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [FLEET, REACH, WATCH]}}
      Events:
        Http: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/healthz", Auth: {Authorizer: NONE}}}
        Http1: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: HEAD, Path: "/healthz", Auth: {Authorizer: NONE}}}

  ListDeliveries:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-list-deliveries
      CodeUri: functions/list_deliveries
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [FLEET, REACH]}}
            - Effect: Allow
              Action: [dynamodb:Query]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [OUTBOX]}}
      Events:
        Http: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/list-deliveries"}}

  ListHandoffs:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-list-handoffs
      CodeUri: functions/list_handoffs
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [AGENTS, DELIVERY#*, FLEET, HANDOFFS, REACH, SUMMARIES, WATCH]}}
            - Effect: Allow
              Action: [dynamodb:Query]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [DELIVERY#*, HANDOFFS, RUNS#*]}}
      Events:
        Http: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/list-handoffs"}}

  ListReplyDeadlines:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-list-reply-deadlines
      CodeUri: functions/list_reply_deadlines
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [FLEET, REACH]}}
            - Effect: Allow
              Action: [dynamodb:Query]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [REPLIES-DUE]}}
      Events:
        Http: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/list-reply-deadlines"}}

  ListResolvedReviews:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-list-resolved-reviews
      CodeUri: functions/list_resolved_reviews
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [ANSWERS#*, FLEET, REACH]}}
            - Effect: Allow
              Action: [dynamodb:Query]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [RESOLVED-REVIEWS]}}
      Events:
        Http: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/list-resolved-reviews"}}

  ListReviewItems:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-list-review-items
      CodeUri: functions/list_review_items
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [DELIVERY#*, FLEET, REACH, REVIEWS]}}
            - Effect: Allow
              Action: [dynamodb:Query]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [DELIVERY#*, REVIEW-INDEX, REVIEWS]}}
      Events:
        Http: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/list-review-items"}}

  Mcp:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-mcp
      CodeUri: functions/mcp
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [ABSENCE, AGENTS, ANSWERS#*, AUDITS, BOOKMARKS, BRIEFING, CLAIM#*, COPIES, DELIVERY#*, FLEET, GITHUB#*, GITHUB-LIMIT, HANDOFFS, HOPS#*, LABEL-SECRET, MIGRATION, OUTBOX, PAGE#*, RATE, REACH, RECEIPT#*, REPLIED#*, REPLIES-DUE, REVIEW-INDEX, REVIEWS, ROUTED, ROUTES, ROUTING, RUN-IDS#*, RUNS#*, SCHEMAS, SNAPSHOT#*, SUMMARIES, TOTALS#*, TRAIL#*, TRIPS#*, UNFINISHED, URGENT, WATCH]}}
            - Effect: Allow
              Action: [dynamodb:Query]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [ALERTS, ALERTS#*, ANSWERS#*, BOOKMARKS, BRIEFING, CHANGES#*, CHANNEL-FAILURES, CHANNELS, DELIVERY#*, ESCALATIONS, GITHUB#*, HANDOFFS, MISSED#*, OUTBOX, PAGE#*, REPLIES, REPLIES-DUE, RESENT, RESOLVED-REVIEWS, REVIEW-INDEX, REVIEWS, ROUTES, ROUTING, RUNS#*, SPENDING, UNFINISHED, WATCH]}}
            - Effect: Allow
              Action: [dynamodb:PutItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [ABSENCE, ALERTS, ALERTS#*, ANSWERS#*, AUDITS, BOOKMARKS, BRIEFING, CHANGES#*, CHANNEL-FAILURES, CLAIM#*, COPIES, DELIVERY#*, ESCALATIONS, FOLLOWED-HANDOFFS, GITHUB#*, GITHUB-LIMIT, HANDOFFS, HOPS#*, KEPT-PAGES, LABEL-SECRET, MISSED#*, OUTBOX, PAGE#*, PROBE#*, RATE, REACH, RECEIPT#*, REPLIED#*, REPLIES, REPLIES-DUE, RESENT, RESOLVED-REVIEWS, REVIEW-INDEX, REVIEWS, ROUTED, ROUTES, ROUTING, RUN-IDS#*, RUNS#*, SCHEMAS, SNAPSHOT#*, SUMMARIES, TRAIL#*, TRIPS#*, UNFINISHED, URGENT, WAKES]}}
            - Effect: Allow
              Action: [dynamodb:DeleteItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [ABSENCE, ALERTS, ALERTS#*, ANSWERS#*, CHANNEL-FAILURES, CLAIM#*, GITHUB#*, OUTBOX, PAGE#*, PROBE#*, REPLIES-DUE, RESOLVED-REVIEWS, REVIEWS, RUNS#*, UNFINISHED]}}
            - Effect: Allow
              Action: [dynamodb:ConditionCheckItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [OUTBOX, REPLIED#*]}}
            - Effect: Allow
              Action: [lambda:InvokeFunction]
              Resource:
                - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-audit-docs
                - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-audit-github-items
                - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-audit-tasks
                - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-audit-templates
                - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-audit-time-log
                - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-score-client-health
                - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-send-alerts
                - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-sync-github
                - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-write-client-report
            - Effect: Allow
              Action: [secretsmanager:GetSecretValue]
              Resource:
                - !If [HasGithubToken, !Ref GithubTokenSecret, !Ref AWS::NoValue]
                - !Ref NotionTokenSecret
            - Effect: Allow
              Action: [sns:Publish]
              Resource:
                - !Ref AlertTopic
      Events:
        Http: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: "/mcp"}}

  Metrics:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-metrics
      CodeUri: functions/metrics
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [ABSENCE, AGENTS, DELIVERY#*, FLEET, OUTBOX, REACH, RUNS#*, SUMMARIES, WATCH]}}
            - Effect: Allow
              Action: [dynamodb:Query]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [DELIVERY#*, OUTBOX, UNFINISHED]}}
      Events:
        Http: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/metrics"}}

  PauseAgent:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-pause-agent
      CodeUri: functions/pause_agent
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [ABSENCE, AGENTS, FLEET, REACH, RUN-IDS#*, RUNS#*, SUMMARIES, WATCH]}}
            - Effect: Allow
              Action: [dynamodb:Query]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [RUNS#*]}}
            - Effect: Allow
              Action: [dynamodb:PutItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [ABSENCE, CHANGES#*, MISSED#*, RUN-IDS#*, RUNS#*, SUMMARIES, WAKES]}}
            - Effect: Allow
              Action: [dynamodb:DeleteItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [RUNS#*]}}
            - Effect: Allow
              Action: [lambda:InvokeFunction]
              Resource:
                - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-send-alerts
      Events:
        Http: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/pause-agent"}}

  Ping:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-ping
      CodeUri: functions/ping
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [AGENTS, FLEET, PING-KEYS, REACH, RUN-IDS#*, RUNS#*, SUMMARIES, WATCH]}}
            - Effect: Allow
              Action: [dynamodb:Query]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [RUNS#*]}}
            - Effect: Allow
              Action: [dynamodb:PutItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [CHANGES#*, FLEET, MISSED#*, RUN-IDS#*, RUNS#*, SUMMARIES, WAKES]}}
            - Effect: Allow
              Action: [dynamodb:DeleteItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [RUNS#*]}}
            - Effect: Allow
              Action: [lambda:InvokeFunction]
              Resource:
                - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-send-alerts
      Events:
        Http: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: "/ping/{proxy+}", Auth: {Authorizer: NONE}}}

  PublishSnapshot:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-publish-snapshot
      CodeUri: functions/publish_snapshot
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [DELIVERY#*, FLEET, OUTBOX, PAGE#*, RATE, REACH, SCHEMAS, SNAPSHOT#*]}}
            - Effect: Allow
              Action: [dynamodb:Query]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [DELIVERY#*, OUTBOX, PAGE#*]}}
            - Effect: Allow
              Action: [dynamodb:PutItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [DELIVERY#*, KEPT-PAGES, OUTBOX, PAGE#*, RATE, RESENT, SCHEMAS, SNAPSHOT#*]}}
            - Effect: Allow
              Action: [dynamodb:DeleteItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [OUTBOX]}}
            - Effect: Allow
              Action: [dynamodb:ConditionCheckItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [OUTBOX]}}
            - Effect: Allow
              Action: [secretsmanager:GetSecretValue]
              Resource:
                - !Ref NotionTokenSecret
      Events:
        Http: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/publish-snapshot"}}

  ReadDmarcReport:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-read-dmarc-report
      CodeUri: functions/read_dmarc_report
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [FLEET, REACH]}}
      Events:
        Http: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/read-dmarc-report"}}

  ReadSnapshot:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-read-snapshot
      CodeUri: functions/read_snapshot
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [FLEET, REACH, SNAPSHOT#*]}}
            - Effect: Allow
              Action: [dynamodb:Query]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [REPLIES, REPLIES-DUE]}}
      Events:
        Http: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/read-snapshot"}}

  RecordReplies:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-record-replies
      CodeUri: functions/record_replies
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [FLEET, REACH, REPLIED#*]}}
            - Effect: Allow
              Action: [dynamodb:Query]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [REPLIES-DUE]}}
            - Effect: Allow
              Action: [dynamodb:PutItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [REPLIED#*, REPLIES]}}
            - Effect: Allow
              Action: [dynamodb:DeleteItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [REPLIES-DUE]}}
      Events:
        Http: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/record-replies"}}

  ReopenReviewItem:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-reopen-review-item
      CodeUri: functions/reopen_review_item
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [FLEET, REACH, REVIEW-INDEX]}}
            - Effect: Allow
              Action: [dynamodb:Query]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [ANSWERS#*, RESOLVED-REVIEWS]}}
            - Effect: Allow
              Action: [dynamodb:PutItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [REVIEW-INDEX, REVIEWS]}}
            - Effect: Allow
              Action: [dynamodb:DeleteItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [ANSWERS#*, RESOLVED-REVIEWS]}}
      Events:
        Http: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/reopen-review-item"}}

  ResolveDelivery:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-resolve-delivery
      CodeUri: functions/resolve_delivery
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [DELIVERY#*, FLEET, OUTBOX, PAGE#*, RATE, REACH, SCHEMAS]}}
            - Effect: Allow
              Action: [dynamodb:Query]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [DELIVERY#*, OUTBOX, PAGE#*]}}
            - Effect: Allow
              Action: [dynamodb:PutItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [DELIVERY#*, KEPT-PAGES, OUTBOX, PAGE#*, RATE, RESENT, SCHEMAS]}}
            - Effect: Allow
              Action: [dynamodb:DeleteItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [OUTBOX]}}
            - Effect: Allow
              Action: [dynamodb:ConditionCheckItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [OUTBOX]}}
            - Effect: Allow
              Action: [secretsmanager:GetSecretValue]
              Resource:
                - !Ref NotionTokenSecret
      Events:
        Http: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/resolve-delivery"}}

  ResolveReviewItem:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-resolve-review-item
      CodeUri: functions/resolve_review_item
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [FLEET, REACH, REVIEW-INDEX]}}
            - Effect: Allow
              Action: [dynamodb:Query]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [REVIEWS]}}
            - Effect: Allow
              Action: [dynamodb:PutItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [ANSWERS#*, RESOLVED-REVIEWS, REVIEW-INDEX, REVIEWS]}}
            - Effect: Allow
              Action: [dynamodb:DeleteItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [REVIEWS]}}
      Events:
        Http: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/resolve-review-item"}}

  ResumeAgent:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-resume-agent
      CodeUri: functions/resume_agent
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [ABSENCE, AGENTS, FLEET, REACH, RUN-IDS#*, RUNS#*, SUMMARIES, WATCH]}}
            - Effect: Allow
              Action: [dynamodb:Query]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [RUNS#*]}}
            - Effect: Allow
              Action: [dynamodb:PutItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [ABSENCE, CHANGES#*, MISSED#*, RUN-IDS#*, RUNS#*, SUMMARIES, WAKES]}}
            - Effect: Allow
              Action: [dynamodb:DeleteItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [ABSENCE, RUNS#*]}}
            - Effect: Allow
              Action: [lambda:InvokeFunction]
              Resource:
                - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-send-alerts
      Events:
        Http: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/resume-agent"}}

  RouteEmails:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-route-emails
      CodeUri: functions/route_emails
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [AGENTS, COPIES, DELIVERY#*, FLEET, LABEL-SECRET, OUTBOX, PAGE#*, RATE, REACH, REPLIED#*, REPLIES-DUE, ROUTED, ROUTES, ROUTING, RUN-IDS#*, RUNS#*, SCHEMAS, SUMMARIES, WATCH]}}
            - Effect: Allow
              Action: [dynamodb:Query]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [DELIVERY#*, OUTBOX, PAGE#*, RUNS#*]}}
            - Effect: Allow
              Action: [dynamodb:PutItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [CHANGES#*, COPIES, DELIVERY#*, KEPT-PAGES, LABEL-SECRET, MISSED#*, OUTBOX, PAGE#*, RATE, REPLIES-DUE, RESENT, ROUTED, ROUTES, ROUTING, RUN-IDS#*, RUNS#*, SCHEMAS, SUMMARIES, WAKES]}}
            - Effect: Allow
              Action: [dynamodb:DeleteItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [OUTBOX, REPLIES-DUE, RUNS#*]}}
            - Effect: Allow
              Action: [dynamodb:ConditionCheckItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [OUTBOX, REPLIED#*]}}
            - Effect: Allow
              Action: [lambda:InvokeFunction]
              Resource:
                - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-send-alerts
            - Effect: Allow
              Action: [secretsmanager:GetSecretValue]
              Resource:
                - !Ref NotionTokenSecret
      Events:
        Http: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/route-emails"}}

  ScoreClientHealth:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-score-client-health
      CodeUri: functions/score_client_health
      Timeout: 900
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [AGENTS, AUDITS, DELIVERY#*, FLEET, OUTBOX, PAGE#*, RATE, REACH, REVIEW-INDEX, RUN-IDS#*, RUNS#*, SCHEMAS, SNAPSHOT#docs, SNAPSHOT#hours, SNAPSHOT#sla, SUMMARIES, URGENT, WATCH]}}
            - Effect: Allow
              Action: [dynamodb:Query]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [DELIVERY#*, OUTBOX, PAGE#*, REPLIES, REPLIES-DUE, RESENT, RUNS#*]}}
            - Effect: Allow
              Action: [dynamodb:PutItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [ALERTS, AUDITS, CHANGES#*, DELIVERY#*, ESCALATIONS, KEPT-PAGES, MISSED#*, OUTBOX, PAGE#*, RATE, RESENT, REVIEW-INDEX, REVIEWS, RUN-IDS#*, RUNS#*, SCHEMAS, SNAPSHOT#docs, SNAPSHOT#hours, SUMMARIES, URGENT, WAKES]}}
            - Effect: Allow
              Action: [dynamodb:DeleteItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [OUTBOX, PAGE#*, RUNS#*]}}
            - Effect: Allow
              Action: [dynamodb:ConditionCheckItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [OUTBOX]}}
            - Effect: Allow
              Action: [lambda:InvokeFunction]
              Resource:
                - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-score-client-health
                - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-send-alerts
            - Effect: Allow
              Action: [secretsmanager:GetSecretValue]
              Resource:
                - !Ref NotionTokenSecret
      Events:
        Http: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/score-client-health"}}

  SendAlerts:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-send-alerts
      CodeUri: functions/send_alerts
      Timeout: 90
      Environment: {Variables: {API_URL: !GetAtt Api.ApiEndpoint}}
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [AGENTS, DELIVERY#*, FLEET, REACH, RUN-IDS#*, RUNS#*, SUMMARIES, TOLD, TOLD-OF-FLEET, URGENT, WATCH]}}
            - Effect: Allow
              Action: [dynamodb:Query]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [ALERTS, ALERTS#*, CHANNEL-FAILURES, CHANNELS, OUTBOX, RUNS#*]}}
            - Effect: Allow
              Action: [dynamodb:PutItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [ALERTS, ALERTS#*, CHANGES#*, CHANNEL-FAILURES, MISSED#*, REACH, RUN-IDS#*, RUNS#*, SUMMARIES, TOLD, TOLD-OF-FLEET, URGENT, WAKES]}}
            - Effect: Allow
              Action: [dynamodb:DeleteItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [ALERTS, ALERTS#*, CHANNEL-FAILURES, RUNS#*]}}
            - Effect: Allow
              Action: [lambda:InvokeFunction]
              Resource:
                - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-send-alerts
            - Effect: Allow
              Action: [sns:Publish]
              Resource:
                - !Ref AlertTopic

  StartAgentRun:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-start-agent-run
      CodeUri: functions/start_agent_run
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [AGENTS, DELIVERY#*, FLEET, HANDOFFS, OUTBOX, PAGE#*, RATE, REACH, REVIEW-INDEX, RUN-IDS#*, RUNS#*, SCHEMAS, SUMMARIES, URGENT, WATCH]}}
            - Effect: Allow
              Action: [dynamodb:Query]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [ANSWERS#*, DELIVERY#*, HANDOFFS, OUTBOX, PAGE#*, REPLIES-DUE, RESENT, RUNS#*]}}
            - Effect: Allow
              Action: [dynamodb:PutItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [ALERTS, ANSWERS#*, CHANGES#*, HANDOFFS, MISSED#*, PAGE#*, RATE, REVIEW-INDEX, REVIEWS, RUN-IDS#*, RUNS#*, SCHEMAS, SUMMARIES, URGENT, WAKES]}}
            - Effect: Allow
              Action: [dynamodb:DeleteItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [ANSWERS#*, PAGE#*, RUNS#*]}}
            - Effect: Allow
              Action: [lambda:InvokeFunction]
              Resource:
                - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-send-alerts
            - Effect: Allow
              Action: [secretsmanager:GetSecretValue]
              Resource:
                - !Ref NotionTokenSecret
      Events:
        Http: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/start-agent-run"}}

  SyncGithub:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-sync-github
      CodeUri: functions/sync_github
      Timeout: 900
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [AGENTS, AUDITS, DELIVERY#*, FLEET, GITHUB#*, GITHUB-LIMIT, HANDOFFS, HOPS#*, OUTBOX, PAGE#*, RATE, REACH, REVIEW-INDEX, REVIEWS, RUN-IDS#*, RUNS#*, SCHEMAS, SUMMARIES, UNFINISHED, URGENT, WATCH]}}
            - Effect: Allow
              Action: [dynamodb:Query]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [DELIVERY#*, GITHUB#*, OUTBOX, PAGE#*, RESENT, RUNS#*]}}
            - Effect: Allow
              Action: [dynamodb:PutItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [ALERTS, AUDITS, CHANGES#*, DELIVERY#*, ESCALATIONS, FOLLOWED-HANDOFFS, GITHUB#*, GITHUB-LIMIT, HANDOFFS, HOPS#*, KEPT-PAGES, MISSED#*, OUTBOX, PAGE#*, RATE, RESENT, REVIEW-INDEX, REVIEWS, RUN-IDS#*, RUNS#*, SCHEMAS, SUMMARIES, UNFINISHED, URGENT, WAKES]}}
            - Effect: Allow
              Action: [dynamodb:DeleteItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [GITHUB#*, OUTBOX, PAGE#*, RUNS#*, UNFINISHED]}}
            - Effect: Allow
              Action: [dynamodb:ConditionCheckItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [OUTBOX]}}
            - Effect: Allow
              Action: [lambda:InvokeFunction]
              Resource:
                - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-send-alerts
                - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-sync-github
            - Effect: Allow
              Action: [secretsmanager:GetSecretValue]
              Resource:
                - !If [HasGithubToken, !Ref GithubTokenSecret, !Ref AWS::NoValue]
                - !Ref NotionTokenSecret
      Events:
        Http: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/sync-github"}}

  TidyLabelRegistry:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-tidy-label-registry
      CodeUri: functions/tidy_label_registry
      Timeout: 300
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [DELIVERY#*, FLEET, OUTBOX, PAGE#*, RATE, REACH, SCHEMAS]}}
            - Effect: Allow
              Action: [dynamodb:Query]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [DELIVERY#*, OUTBOX, PAGE#*, ROUTING]}}
            - Effect: Allow
              Action: [dynamodb:PutItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [DELIVERY#*, KEPT-PAGES, OUTBOX, PAGE#*, RATE, RESENT, SCHEMAS]}}
            - Effect: Allow
              Action: [dynamodb:DeleteItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [OUTBOX]}}
            - Effect: Allow
              Action: [dynamodb:ConditionCheckItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [OUTBOX]}}
            - Effect: Allow
              Action: [secretsmanager:GetSecretValue]
              Resource:
                - !Ref NotionTokenSecret
      Events:
        Http: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/tidy-label-registry"}}

  TraceItem:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-trace-item
      CodeUri: functions/trace_item
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [AGENTS, DELIVERY#*, FLEET, REACH, REPLIED#*, REPLIES-DUE, SUMMARIES, TRAIL#*, WATCH]}}
            - Effect: Allow
              Action: [dynamodb:Query]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [HANDOFFS, RESOLVED-REVIEWS, REVIEW-INDEX, REVIEWS, ROUTES, RUNS#*]}}
      Events:
        Http: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/trace-item"}}

  Traces:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-traces
      CodeUri: functions/traces
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [AGENTS, FLEET, REACH, RUN-IDS#*, RUNS#*, SUMMARIES, TRACES#*, WATCH]}}
            - Effect: Allow
              Action: [dynamodb:Query]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [RUNS#*]}}
            - Effect: Allow
              Action: [dynamodb:PutItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [CHANGES#*, MISSED#*, RUN-IDS#*, RUNS#*, SUMMARIES, TRACES#*, WAKES]}}
            - Effect: Allow
              Action: [dynamodb:DeleteItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [RUNS#*]}}
            - Effect: Allow
              Action: [lambda:InvokeFunction]
              Resource:
                - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-send-alerts
      Events:
        Http: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/traces"}}

  WriteAgentDigest:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-write-agent-digest
      CodeUri: functions/write_agent_digest
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [AGENTS, DELIVERY#*, FLEET, HOPS#*, OUTBOX, PAGE#*, RATE, REACH, REVIEW-INDEX, RUN-IDS#*, RUNS#*, SCHEMAS, SUMMARIES, URGENT, WATCH]}}
            - Effect: Allow
              Action: [dynamodb:Query]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [ALERTS, ALERTS#*, CHANNEL-FAILURES, CHANNELS, DELIVERY#*, OUTBOX, PAGE#*, RESENT, RUNS#*]}}
            - Effect: Allow
              Action: [dynamodb:PutItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [ALERTS, ALERTS#*, CHANGES#*, CHANNEL-FAILURES, DELIVERY#*, ESCALATIONS, KEPT-PAGES, MISSED#*, OUTBOX, PAGE#*, RATE, REACH, RESENT, REVIEW-INDEX, REVIEWS, RUN-IDS#*, RUNS#*, SCHEMAS, SUMMARIES, URGENT, WAKES]}}
            - Effect: Allow
              Action: [dynamodb:DeleteItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [ALERTS, ALERTS#*, CHANNEL-FAILURES, OUTBOX, PAGE#*, RUNS#*]}}
            - Effect: Allow
              Action: [dynamodb:ConditionCheckItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [OUTBOX]}}
            - Effect: Allow
              Action: [lambda:InvokeFunction]
              Resource:
                - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-send-alerts
            - Effect: Allow
              Action: [secretsmanager:GetSecretValue]
              Resource:
                - !Ref NotionTokenSecret
            - Effect: Allow
              Action: [sns:Publish]
              Resource:
                - !Ref AlertTopic
      Events:
        Http: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/write-agent-digest"}}

  WriteClientReport:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-write-client-report
      CodeUri: functions/write_client_report
      Timeout: 900
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [AGENTS, AUDITS, DELIVERY#*, FLEET, OUTBOX, PAGE#*, RATE, REACH, REVIEW-INDEX, RUN-IDS#*, RUNS#*, SCHEMAS, SUMMARIES, URGENT, WATCH]}}
            - Effect: Allow
              Action: [dynamodb:Query]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [DELIVERY#*, OUTBOX, PAGE#*, RESENT, RUNS#*]}}
            - Effect: Allow
              Action: [dynamodb:PutItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [ALERTS, AUDITS, CHANGES#*, DELIVERY#*, ESCALATIONS, KEPT-PAGES, MISSED#*, OUTBOX, PAGE#*, RATE, RESENT, REVIEW-INDEX, REVIEWS, RUN-IDS#*, RUNS#*, SCHEMAS, SUMMARIES, URGENT, WAKES]}}
            - Effect: Allow
              Action: [dynamodb:DeleteItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [OUTBOX, PAGE#*, RUNS#*]}}
            - Effect: Allow
              Action: [dynamodb:ConditionCheckItem]
              Resource: !If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [OUTBOX]}}
            - Effect: Allow
              Action: [lambda:InvokeFunction]
              Resource:
                - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-send-alerts
                - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-write-client-report
            - Effect: Allow
              Action: [secretsmanager:GetSecretValue]
              Resource:
                - !Ref NotionTokenSecret
      Events:
        Http: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/write-client-report"}}

  # END functions

Outputs:
  ApiUrl:
    Description: POST to <ApiUrl>/<worker>, or connect an MCP client to <ApiUrl>/mcp
    Value: !GetAtt Api.ApiEndpoint
  TableName:
    Description: Kept when the stack is deleted
    Value: !If [CreatesTable, !Ref Table, !Ref ExistingTableName]
  NotionTokenSecret:
    Value: !Ref NotionTokenSecret
  FunctionLogs:
    Value: !Ref FunctionLogs
  ApiLogs:
    Value: !Ref ApiLogs
